from django.urls import path

from apps.accounts import user_views, views

urlpatterns = [
    path("sign-in/", views.sign_in, name="sign_in"),
    path("sign-in/<str:secret>", views.redeem_link, name="redeem_link"),
    path("invitation/<str:secret>", views.invitation, name="invitation"),
    path("sign-out/", views.sign_out, name="sign_out"),
    path("account/", views.account, name="account"),
    path("account/tokens/<int:pk>/revoke", views.revoke_token, name="revoke_token"),
    path("account/password/", views.password, name="password"),
    path("users/", user_views.users, name="users"),
    path("users/<int:pk>/link", user_views.invite, name="invite_user"),
    path("users/<int:pk>/promote", user_views.change, {"is_staff": True}, name="promote_user"),
    path("users/<int:pk>/demote", user_views.change, {"is_staff": False}, name="demote_user"),
    path("users/<int:pk>/activate", user_views.change, {"is_active": True}, name="activate_user"),
    path("users/<int:pk>/deactivate", user_views.change, {"is_active": False}, name="deactivate_user"),
    path("users/tokens/<int:pk>/revoke", user_views.revoke_token, name="revoke_any_token"),
]
