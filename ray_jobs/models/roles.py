"""A worker's models. Those that quiet or silent footage never needs are loaded on first use."""

from functools import partial

from memory_schema.settings import OFF, Perception
from ray_jobs.models.actions import ActionModel
from ray_jobs.models.detector import Detector
from ray_jobs.models.embedder import ImageEmbedder
from ray_jobs.models.kept import kept
from ray_jobs.models.lettering import TextReader
from ray_jobs.models.listener import Listener
from ray_jobs.models.reid import PersonEmbedder


class Models:
    def __init__(self, settings: Perception, device: str, threads: int) -> None:
        self.settings = settings
        self.detector = Detector.load(settings, device, threads)
        self.embedder = ImageEmbedder.load(settings.embedder, device, threads)
        self.reid = None if settings.reid == OFF else PersonEmbedder(settings.reid, threads)
        self.listener = Listener(settings.speech, device, threads)
        self.actions = kept(partial(ActionModel, settings, device, threads))
        self.text_reader = kept(TextReader)
