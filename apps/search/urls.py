from django.urls import path, re_path

from apps.search import views
from apps.search.examples import KEY_PATTERN

urlpatterns = [
    path("c/<str:name>/", views.search, name="search"),
    path("c/<str:name>/examples/", views.add_example, name="add_example"),
    re_path(rf"^c/(?P<name>[^/]+)/examples/(?P<key>{KEY_PATTERN})$", views.example, name="example"),
    path("c/<str:name>/images/<int:pk>/", views.image, name="image"),
    path("c/<str:name>/images/<int:pk>/colour-names", views.name_map, name="name_map"),
]
