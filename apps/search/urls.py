from django.urls import include, path

from apps.search.views import browsing, duplicates, keeping, loop, paths, pictures, saved, shortlists

of_any_search = [
    path("", loop.search, name="search"),
    path("examples/<slug:key>", pictures.example, name="example"),
    path("examples/<slug:key>/crop", pictures.crop, name="crop"),
    path("examples/<slug:key>/pick", pictures.pick, name="pick"),
    path("images/<int:pk>/", pictures.image, name="image"),
    path("images/<int:pk>/more", pictures.more_like, name="more_like"),
    path("shortlists/star", shortlists.star, name="star"),
    path("paths", paths.paths, name="paths"),
]
everywhere = [*of_any_search, path("images/<int:pk>/original", pictures.original, name="original")]
of_a_collection = [
    *of_any_search,
    path("images/<int:pk>/colour-names", pictures.name_map, name="name_map"),
    path("browse/", browsing.browse, name="browse"),
    path("duplicates/", duplicates.duplicates, name="duplicates"),
    path("duplicates/decide", duplicates.decide, name="decide_duplicates"),
    path("keep", keeping.keep, name="keep"),
    path("saved/", saved.saved, name="saved"),
    path("saved/forget", saved.forget, name="forget"),
    path("labels.csv", saved.labels, {"kind": "csv"}, name="labels_csv"),
    path("labels.json", saved.labels, {"kind": "json"}, name="labels_json"),
    path("shortlists/", shortlists.create, name="new_shortlist"),
    path("shortlists/<int:pk>/", shortlists.shortlist, name="shortlist"),
    path("shortlists/<int:pk>/arrange", shortlists.arrange, name="arrange"),
    path("sidecars.zip", keeping.sidecars, name="sidecars"),
]

urlpatterns = [
    path("search/", include((everywhere, "everywhere"))),
    path("c/<str:name>/", include(of_a_collection)),
    path("s/<slug:secret>/", shortlists.shared, name="shared"),
    path(
        "s/<slug:secret>/<int:pk>/thumbnail",
        shortlists.shared_picture,
        {"kind": "thumbnail"},
        name="shared_thumbnail",
    ),
    path(
        "s/<slug:secret>/<int:pk>/preview",
        shortlists.shared_picture,
        {"kind": "preview"},
        name="shared_preview",
    ),
]
