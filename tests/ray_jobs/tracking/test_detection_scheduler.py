"""Which frames get a full pass (F), a small pass (s) or none (.), at eight frames a second."""

import numpy as np

from memory_schema.record.observations import Detection, Sample, SamplerState, StreamState
from memory_schema.settings import PerceptionSettings
from ray_jobs.media.reader import SelectedFrame
from ray_jobs.tracking.detection_scheduler import DetectionScheduler, DetectionSchedulerParameters

FPS = 8
NEAR = Detection(label="person", score=0.95, box_xyxy=(0.1, 0.2, 0.3, 0.9))
FAR = Detection(label="person", score=0.95, box_xyxy=(0.8, 0.1, 0.84, 0.2))
BAG = FAR.model_copy(update={"label": "backpack"})


class ScriptedDetector:
    def __init__(self, detections):
        self.detections, self.shares = detections, []

    def detect(self, pictures, share):
        self.shares += [share] * len(pictures)
        return [self.detections for _ in pictures]


def scheduler(*detections, dense=False, rested_s=0.0):
    """The previous file ended with these detections, after a rest of this length."""
    sampler = SamplerState(thumbnail=b"", width_px=1, since_sample_s=0, since_change_s=rested_s)
    state = StreamState(background=sampler, detections=list(detections), since_keyframe_s=0)
    detector, parameters = ScriptedDetector(list(detections)), DetectionSchedulerParameters()
    return DetectionScheduler(detector, PerceptionSettings(), parameters, dense, state), detector


def frames(count, *moving, first="motion", changed_share=0.1):
    boxes = np.array([each.box_xyxy for each in moving]).reshape(-1, 4)
    samples = (
        Sample(at_s=index / FPS, reason="motion" if index else first, checksum=0)
        for index in range(count)
    )
    return [SelectedFrame(each, np.zeros((2, 2, 3)), boxes, changed_share) for each in samples]


def passes(detected):
    return "".join(
        {"full": "F", "small": "s", "none": "."}[each.sample.detector_pass] for each in detected
    )


def test_small_things_get_a_full_pass_twice_a_second_and_nothing_in_between():
    own, detector = scheduler(FAR)
    detected = own.detect(frames(16, FAR))
    assert passes(detected) == "F...F...F...F..."
    assert detector.shares == [1.0] * 4
    assert [each.detections for each in detected[:4]] == [[FAR], [], [], []]


def test_dense_views_get_a_full_pass_on_every_frame():
    assert passes(scheduler(NEAR, dense=True)[0].detect(frames(16, NEAR))) == "F" * 16


def test_motion_after_a_rest_is_detected_in_every_frame_at_first():
    detected = scheduler(FAR, rested_s=60)[0].detect(frames(20, FAR))
    assert passes(detected) == "F" * 12 + "...F...F"


def test_large_people_get_small_passes_and_a_full_one_every_four_seconds():
    own, detector = scheduler(NEAR)
    assert passes(own.detect(frames(34, NEAR))) == "F." + "s." * 15 + "F."
    assert sorted(set(detector.shares)) == [0.25, 1.0]


def test_large_people_who_hardly_move_get_a_small_pass_once_a_second():
    detected = scheduler(NEAR)[0].detect(frames(17, NEAR, changed_share=0.001))
    assert passes(detected) == "F.......s.......s"


def test_a_distant_person_or_distant_motion_keeps_the_passes_full():
    assert passes(scheduler(NEAR, FAR)[0].detect(frames(8, NEAR))) == "F...F..."
    assert passes(scheduler(NEAR)[0].detect(frames(8, NEAR, FAR))) == "F...F..."


def test_a_new_view_gets_full_passes_at_doubling_intervals():
    planned = passes(scheduler(NEAR)[0].detect(frames(32, NEAR, first="cut")))
    assert [at / FPS for at, each in enumerate(planned) if each == "F"] == [
        0,
        0.25,
        0.75,
        1.75,
        3.75,
    ]


def test_a_small_pass_neither_reports_nor_forgets_what_is_too_small_for_it():
    own, _ = scheduler(NEAR, BAG)
    detected = own.detect(frames(3, NEAR))
    assert passes(detected) == "F.s"
    assert (detected[2].detections, own.known) == ([NEAR], [NEAR, BAG])


def test_a_frame_carried_from_the_previous_file_takes_its_detections_without_the_detector():
    own, detector = scheduler(NEAR, BAG)
    [frame] = own.detect(frames(1, first="carried"))
    assert (frame.detections, detector.shares) == ([NEAR, BAG], [])
