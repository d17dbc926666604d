"""The real library on random weights, which shows that boxes are read rightly, not accuracy."""

import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import pytest
from skimage import data

from memory_schema.errors import LongtakeError
from memory_schema.settings import PerceptionSettings
from ray_jobs.models.backends import networks
from ray_jobs.models.backends.runtimes import TorchRuntime
from ray_jobs.models.backends.weights import pin
from ray_jobs.models.detector import Detector, DetectorParameters

PICTURE = cv2.resize(data.astronaut(), (256, 192))


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    monkeypatch.setenv("LONGTAKE_CACHE", str(tmp_path))
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))

    def build(architecture, end_to_end=False):
        import torch
        from ultralytics import RTDETR, YOLO

        torch.manual_seed(0)
        built = (RTDETR if "rtdetr" in architecture else YOLO)(f"{architecture}.yaml")
        # Without statistics of its own, a random network gives every place the same score.
        built.model.train()
        for layer in built.model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0
        built.model(torch.from_numpy(PICTURE).permute(2, 0, 1)[None] / 255)
        if end_to_end:
            built.model.end2end = True
        built.ckpt = {"train_args": {"imgsz": 256}}
        built.save(path := tmp_path / "random.pt")
        return path

    return build


def settings(path):
    pixels = PICTURE.shape[0] * PICTURE.shape[1]
    return PerceptionSettings(
        detector=pin("detector", str(path)), detection_score=1e-4, detector_pixels=pixels
    )


def in_torch(path):
    """The code that runs on CUDA, on the CPU and in full precision."""
    network = networks.detector(path)
    return Detector(
        TorchRuntime(network, "cpu", "float32"),
        network.metadata,
        settings(path),
        DetectorParameters(),
    )


@pytest.mark.parametrize(
    ("architecture", "end_to_end"),
    [
        *[(name, False) for name in ("yolo11n", "yolo11n-pose", "yolo11n-seg", "yolov8n-rtdetr")],
        *[(name, True) for name in ("yolo26n", "yolo26n-pose", "yolo26n-seg")],
    ],
)
def test_a_checkpoint_gives_the_boxes_that_its_own_library_does(
    checkpoint, architecture, end_to_end
):
    from ultralytics import YOLO

    path = checkpoint(architecture, end_to_end)
    options = {"conf": 1e-4, "verbose": False} | ({"nms": False} if end_to_end else {})
    theirs = YOLO(path).predict(PICTURE[..., ::-1], **options)[0]
    best = theirs.boxes[0]
    ours = in_torch(path).detect([PICTURE])[0][0]
    assert ours.label == theirs.names[int(best.cls)]
    assert ours.score == pytest.approx(float(best.conf), abs=0.002)
    assert ours.box_xyxy == pytest.approx(best.xyxyn[0].clip(0, 1).tolist(), abs=0.01)


def test_a_compiled_checkpoint_takes_another_size_than_it_was_compiled_at(checkpoint):
    detector = Detector.load(settings(checkpoint("yolov8n-seg-p6")), DetectorParameters(), "cpu", 2)
    assert detector.detect([PICTURE[:128]])[0]


def test_a_model_with_a_coarser_stride_gets_pictures_that_it_divides(checkpoint):
    assert in_torch(checkpoint("yolov8n-p6")).detect([PICTURE], share=0.7)[0]


@pytest.mark.parametrize(
    ("architecture", "task"), [("yolo11n-obb", "obb"), ("yolo11n-cls", "classify")]
)
def test_a_checkpoint_without_upright_boxes_is_refused_by_its_task(checkpoint, architecture, task):
    with pytest.raises(LongtakeError, match=f"task '{task}.*use a detect"):
        networks.detector(checkpoint(architecture))


def test_two_decoders_with_pictures_of_two_sizes_share_one_model(checkpoint):
    network = networks.detector(path := checkpoint("yolo11n"))
    # Between making its anchors and using them, the head gives the other thread its chance.
    head = network.model.model[-1]
    decode = head.decode_bboxes
    head.decode_bboxes = lambda *given: (time.sleep(0.1), decode(*given))[1]
    detector = Detector(
        TorchRuntime(network, "cpu", "float32"),
        network.metadata,
        settings(path),
        DetectorParameters(),
    )

    def detect(share):
        return detector.detect([PICTURE], share)

    with ThreadPoolExecutor(2) as decoders:
        together = list(decoders.map(detect, [1, 0.25] * 3))
    assert together == [detect(1), detect(0.25)] * 3
