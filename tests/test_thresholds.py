"""A threshold that shapes facts is a field of a frozen `...Parameters`, so that recipes hash it."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ["ray_jobs", "memory_builder"]

# The numbers that may stay constants, by module. Add to this only what is one of these kinds.
FIXED = {
    # Standards, and the input that a network was built for.
    "ray_jobs.media.decoders.audio": "RATE_HZ",
    "ray_jobs.media.decoders.colour_matrices": (
        "SCALER_MATRICES CONVERSIONS _FULL_RANGE _HLG _LMS _ICTCP_PQ _ICTCP_HLG _YCGCO"
    ),
    "ray_jobs.media.decoders.timestamps": "_WRAP_S",
    "ray_jobs.models.reid": "_MEAN _SPREAD _USUAL_SIZE",
    "ray_jobs.models.sentences": "_LENGTHS _PADDING",
    # Stored formats, and what the versions of compiled models cover.
    "ray_jobs.media.analysis.view_changes": "_GRID",
    "ray_jobs.models.backends.cache": "EXPORT_VERSIONS",
    "ray_jobs.models.backends.quantization": "_INT8_MAX _MIN_TOKENS _MIN_WEIGHTS",
    "ray_jobs.tracking.colour_histogram": (
        "_WIDTH_PX _HEIGHT_PX _STRIPES _BIN_EDGES _BINS _BIN_OF_LEVEL"
    ),
    # Numerical detail.
    "ray_jobs.media.analysis.background_subtraction": "_SUBSAMPLE",
    "ray_jobs.media.analysis.frame_sampler": "_EPSILON_S",
    # Limits on input, resources and time.
    "ray_jobs.execution.actor_scheduler": "_ATTEMPTS",
    "ray_jobs.execution.cluster": "_WORKER_BYTES",
    "ray_jobs.execution.engines": "_CORES_PER_PROCESS _MIN_RAY_FOOTAGE_S",
    "ray_jobs.execution.gpu_capacity": "MOST_WORKERS_PER_GPU _DEADLINE_S",
    "ray_jobs.media.decoder_process": "_QUEUE_ITEMS _MAX_POOL_SIZE",
    "ray_jobs.media.decoders.container": "MAX_PIXELS MAX_DURATION_S",
    "ray_jobs.media.decoders.subtitles": "MAX_SUBTITLE_BYTES",
    "ray_jobs.media.probe": "_HASH_CHUNK_BYTES _HEARTBEAT_PACKETS _MAX_UNCHECKED_DURATION_S",
    "ray_jobs.media.reader": "_REPORT_EVERY_S",
    "ray_jobs.models.backends.devices": "WORKER_GPU_BYTES",
    "ray_jobs.models.backends.runtimes": "_KEPT_SHAPES _SAVED_SHAPES",
    "memory_builder.captions.keyframe_captions": "_BATCH",
    "memory_builder.ingest.archive.file_stability": "_RECENT_S",
    "memory_builder.ingest.camera_sections": "_LISTED_CAMERAS",
    "memory_builder.ingest.recordings": "_BATCH_FILES _BATCH_BYTES RECORDINGS_STAGE",
    "memory_builder.statistics.concepts": "_LONGEST_LINE",
    "memory_builder.identity.clock_alignment": "_UNSYNCED_PAIRS_PER_RUN",
    # Estimates of cost.
    "memory_builder.captions.vlm_client": "_PICTURE_TOKENS _NOTES_TOKENS _REPLY_TOKENS _REJECTIONS",
    "memory_builder.captions.vlm_segments": "_USUAL_S",
    # The bounds of a reply, which are part of the prompt.
    "memory_builder.captions.vlm_prompts": "Title Summary",
    "memory_builder.ingest.cost_estimate": (
        "_TRIAL_FILES _TRIAL_S _START_S _MODEL_CORE_S_PER_FRAME _WITHOUT_VNNI _FIRST_VERSION_BYTES "
        "_BYTES_PER_FRAME _CAPTIONER_START_S _CAPTION_S _BYTES_PER_FILE"
    ),
    # How time is divided. Each is also a field of its stage's parameters.
    "memory_builder.ingest.placement": "MARGIN_S STRETCH_S",
    # Keys, facts about recorders, and declarations, which hold versions and the bounds of checks.
    "memory_builder.engine.dataset": "WHOLE",
    "memory_builder.engine.expectations": "TIMED CONFIDENCE",
    "memory_builder.ingest.archive.conventions": "_REOLINK_SLACK_S",
    "memory_builder.ingest.archive.file_names": "_FIRST_YEAR",
    "memory_builder.ingest.sampled_frames": "SAMPLED_FRAMES_STAGE",
    "memory_builder.tracks.stage": "VIEW_TRIPLES_STAGE",
    "memory_builder.identity.stage": "GLOBAL_ENTITIES_STAGE",
    "memory_builder.story.stage": "EPISODIC_LAYER_STAGE",
    "memory_builder.statistics.stage": "SEMANTIC_LAYER_STAGE",
    # Playback.
    "ray_jobs.media.decoders.random_access": "_LEAD_S _MAX_HELD_PACKETS",
    "ray_jobs.media.transcoder": (
        "MAX_CLIP_S _MAX_RATE _SOUND_HZ _AAC_FRAME _MAX_SLIP_SAMPLES _TRAIL_S _BLANK"
    ),
}


def modules(package):
    for path in sorted((ROOT / package).rglob("*.py")):
        yield ".".join(path.relative_to(ROOT).with_suffix("").parts), ast.parse(path.read_bytes())


def numeric_constants(tree):
    """Yield the module's names, and its classes' plain attributes, whose value holds a number."""
    statements = [*tree.body]
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            statements += [each for each in node.body if isinstance(each, ast.Assign)]
    for node in statements:
        if not (isinstance(node, ast.Assign | ast.AnnAssign) and node.value):
            continue
        values = (each.value for each in ast.walk(node.value) if isinstance(each, ast.Constant))
        if any(type(value) in (int, float) for value in values):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from (each.id for each in ast.walk(target) if isinstance(each, ast.Name))


@pytest.mark.parametrize("package", PACKAGES)
def test_no_threshold_is_a_module_constant(package):
    found = {(name, each) for name, tree in modules(package) for each in numeric_constants(tree)}
    fixed = {
        (name, each)
        for name, constants in FIXED.items()
        for each in constants.split()
        if name.startswith(package.replace("/", ".") + ".")
    }
    assert not found - fixed, "Make these fields of a Parameters class, or list them in FIXED."
    assert not fixed - found, "These are gone; take them out of FIXED."


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("_LIMIT = 0.5", ["_LIMIT"]),
        ("LOW, HIGH = -1, 4 * 60", ["LOW", "HIGH"]),
        ("_BY_LABEL: dict[str, float] = {'car': 0.3}", ["_BY_LABEL"]),
        ("class Linker:\n    patience_s = 2", ["patience_s"]),
        ("class LinkerParameters:\n    patience_s: float = 2", []),
        ("_CODECS = ('h264',)\n_STRICT = True", []),
    ],
)
def test_a_constant_is_found_however_it_is_written(source, names):
    assert list(numeric_constants(ast.parse(source))) == names
