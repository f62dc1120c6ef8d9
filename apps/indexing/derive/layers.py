"""Computing a segment's layers under a snapshot's models, and fitting those models that are out of date."""

import uuid
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from apps.indexing.derive.columns import Batch, Layer
from apps.indexing.derive.concepts import ConceptLayer, named_concepts
from apps.indexing.derive.geometry import CellLayer, Geometry
from apps.indexing.derive.labellers import Labeller, LinearLayer, PortmanteauLayer, ZeroShotLayer
from apps.indexing.derive.portmanteau.training import trained_portmanteau
from apps.indexing.derive.samples import Sample
from apps.indexing.derive.semantics import SemanticLayer
from apps.indexing.derive.taught import learnable
from apps.indexing.store.files import write_columns
from apps.indexing.store.format import GIVEN, Columns, Part, SegmentEntry, joined, version_of
from apps.indexing.store.reader import Snapshot
from apps.indexing.store.serialising import flattened, restored
from apps.indexing.store.writer import write_layer
from lookalike.evaluation.marksheets import mark_labeller
from lookalike.progress import OnProgress, no_progress
from lookalike.rows import EVERY, blocks
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.thesaurus import thesaurus_texts

RECIPE = 1  # raised when the same inputs would give other models or columns

MODELS: dict[str, type] = {  # in the order of their dependence
    Labeller.ZERO_SHOT: ZeroShotLayer,
    Labeller.LINEAR: LinearLayer,
    Labeller.PORTMANTEAU: PortmanteauLayer,
    "geometry": Geometry,
    "cells": CellLayer,
    "semantics": SemanticLayer,
    "concepts": ConceptLayer,
}

# A layer's name, its inputs, and how to fit it. No inputs: the layer is not wanted.
Plan = tuple[str, object, Callable[[], Any]]

_restored: WeakKeyDictionary[object, Any] = WeakKeyDictionary()


def models_of(snapshot: Snapshot) -> dict[str, Any]:
    for name, file in snapshot.models.items():
        if file not in _restored:
            _restored[file] = restored(MODELS[name], file.mapped)
    return {name: _restored[snapshot.models[name]] for name in MODELS if name in snapshot.models}


def write_segment(snapshot: Snapshot, given: Mapping[str, Columns]) -> SegmentEntry:
    """A new segment, from the columns of its GIVEN layers."""
    batch = Batch(ChainMap(*given.values()).__getitem__)
    layers = {name: write_layer(snapshot.folder, name, columns) for name, columns in given.items()}
    entry = SegmentEntry(uuid.uuid4().hex, batch.count, layers)
    return _completed(snapshot, entry, batch)


def completed(
    snapshot: Snapshot, known: Sequence[SegmentEntry] = (), progress: OnProgress = no_progress
) -> Snapshot:
    """`snapshot`, with each segment's layers as its models compute them. `known` segments have them."""
    entries, by_name = list[SegmentEntry](), {each.name: each for each in known}
    for segment in snapshot.segments:
        progress(len(entries), len(snapshot.segments))
        if ready := by_name.get(segment.entry.name):
            entries.append(replace(segment.entry, layers=ready.layers, models=ready.models))
        else:
            entries.append(_completed(snapshot, segment.entry, Batch(segment.read)))
    return Snapshot(snapshot.folder, replace(snapshot.manifest, segments=entries))


def _completed(snapshot: Snapshot, entry: SegmentEntry, batch: Batch) -> SegmentEntry:
    layers, models = {name: entry.layers[name] for name in GIVEN if name in entry.layers}, {}
    for name, model in models_of(snapshot).items():
        models[name] = snapshot.manifest.models[name].file
        if entry.models.get(name) == models[name]:
            layers[name] = entry.layers[name]
        else:
            batch.update(columns := computed(model, batch))
            layers[name] = write_layer(snapshot.folder, name, columns)
    return replace(entry, layers=layers, models=models)


def computed(model: Layer, batch: Batch) -> Columns:
    parts = [model.compute(batch.part(block)) for block in blocks(batch.count)]
    return {str(name): joined([part[name] for part in parts]) for name in parts[0]}


def refitted(sample: Sample, progress: OnProgress = no_progress, *, quick: bool = False) -> Snapshot:
    """The sample's snapshot under up-to-date models. It is the same object if all of them were.

    If `quick`, a collection that has no QBSE and RIS yet does not get them.
    """
    for name, inputs, fit in _plans(sample, quick):
        snapshot, version = sample.snapshot, version_of(RECIPE, inputs)
        manifest, models = snapshot.manifest, dict(snapshot.manifest.models)
        if not inputs:
            models.pop(name, None)
        elif name not in models or models[name].version != version:
            progress(0, 0)
            models[str(name)] = Part(
                write_columns(snapshot.folder, f"{name}-model", flattened(fit())), version, manifest.changes
            )
        if models != manifest.models:
            sample.snapshot = completed(
                Snapshot(snapshot.folder, replace(manifest, models=models)), (), progress
            )
    return sample.snapshot


def _plans(sample: Sample, quick: bool) -> Iterator[Plan]:
    """Each plan is drawn up once those before it are carried out."""
    if encoder := sample.encoder:
        yield (
            Labeller.ZERO_SHOT,
            [everyday_concepts(), thesaurus_texts()],
            partial(ZeroShotLayer.fitted, encoder),
        )
        # The closer look gives the same pictures other embeddings.
        lesson = sample.lesson and [sample.lesson, sample.examples["embeddings"]]
        yield Labeller.LINEAR, lesson, partial(LinearLayer.fitted, sample)

    linear = models_of(sample.snapshot).get(Labeller.LINEAR)
    marksheets = {str(Labeller.LINEAR): linear.marksheet} if linear else {}
    trained = trained_portmanteau(sample.collection) if sample.lesson else None
    if trained and trained.lesson == sample.lesson:
        marksheets[str(Labeller.PORTMANTEAU)] = mark_labeller(trained.portmanteau.held_out, sample.truth)
    labeller = _chosen(sample, marksheets, is_trained=bool(trained))
    training, by_words = trained and [trained.lesson, trained.lexicon], labeller == Labeller.PORTMANTEAU
    yield Labeller.PORTMANTEAU, by_words and training, lambda: trained

    source = "" if encoder else sample.version_of(Labeller.PORTMANTEAU)[0]
    if _geometry_is_due(sample.snapshot, source):
        points = sample.batch(sample.background)["embeddings"] if encoder else source
        yield (
            "geometry",
            [points, sample.snapshot.column("keys")[EVERY]],
            partial(Geometry.fitted, sample, source),
        )

    is_screened = encoder and models_of(sample.snapshot)["geometry"].content_quantiser
    # An earlier release's pictures gain regions under the same geometry, so each doubling counts too.
    regions = is_screened and len(sample.snapshot.ragged("regions", sample.background).values).bit_length()
    yield "cells", regions and [regions, sample.version_of("geometry")], partial(CellLayer.fitted, sample)

    basis = "histograms" if by_words else sample.basis
    is_wanted = (
        basis and len(sample.classes.names) > 1 and (not quick or "semantics" in sample.snapshot.models)
    )
    yield (
        "semantics",
        is_wanted and [sample.version_of(Labeller.PORTMANTEAU), sample.words_version],
        partial(SemanticLayer.fitted, sample, basis),
    )

    named = named_concepts(sample, taught := learnable(sample))
    marks = [(each.name, each.positives, each.negatives) for each in taught]
    upstream = sample.version_of(Labeller.ZERO_SHOT, Labeller.LINEAR, Labeller.PORTMANTEAU, "semantics")
    inputs = [
        labeller,
        training,
        named,
        marks,
        upstream,
        (taught or len(sample.described)) and sample.words_version,
    ]
    yield (
        "concepts",
        inputs,
        partial(ConceptLayer.fitted, sample, models_of(sample.snapshot), labeller, marksheets, named, taught),
    )


def _geometry_is_due(snapshot: Snapshot, source: str) -> bool:
    known, manifest = models_of(snapshot).get("geometry"), snapshot.manifest
    return (
        not known
        or known.source != source
        or known.is_outgrown(len(snapshot))
        or manifest.has_drifted(manifest.models["geometry"])
    )


def _chosen(sample: Sample, marksheets: dict[str, Any], *, is_trained: bool) -> Labeller:
    if sample.encoder is None:
        return Labeller.PORTMANTEAU if is_trained else Labeller.NONE
    if not is_trained:
        return Labeller.LINEAR if sample.labels.names else Labeller.ZERO_SHOT
    if sample.collection.labeller:
        return Labeller(sample.collection.labeller)
    if Labeller.PORTMANTEAU not in marksheets:  # it is being retrained, so there is nothing to compare yet
        return Labeller.PORTMANTEAU if Labeller.PORTMANTEAU in sample.snapshot.models else Labeller.LINEAR
    return Labeller(
        max(marksheets, key=lambda name: (marksheets[name].accuracy, marksheets[name].mean_precision))
    )
