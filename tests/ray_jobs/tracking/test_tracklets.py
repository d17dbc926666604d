"""Textured figures walk over a textured floor, and a scripted detector reports their boxes."""

import cv2
import numpy as np
import pytest

from memory_schema.record.observations import MIN_SMALL_PASS_SIZE, Detection, Sample
from ray_jobs.tracking.tracklets import TrackletLinker, TrackletLinkerParameters

FPS, WIDTH, HEIGHT = 8, 480, 270
FIGURE = (40, 100)
RED, BLUE = (200, 40, 40), (40, 40, 200)


def texture(width, height, colour, seed):
    noise = np.random.default_rng(seed).normal(0, 25, (height // 5, width // 5, 1))
    return cv2.resize(noise + colour, (width, height)).clip(0, 255).astype(np.uint8)


FLOOR = texture(WIDTH, HEIGHT, (130, 130, 130), seed=0)


def link(frames, figures, *, dense=False, every=1, missed=(), cut=None, **thresholds):
    """`figures(index)` gives (left in pixels, colour, label). Return the tracklets by start."""
    linker = TrackletLinker(TrackletLinkerParameters(**thresholds), MIN_SMALL_PASS_SIZE, dense)
    tracklets = []
    for index in range(frames):
        rgb, detections = FLOOR.copy(), []
        for left, colour, label in figures(index):
            rgb[80 : 80 + FIGURE[1], left : left + FIGURE[0]] = texture(*FIGURE, colour, colour[0])
            box = np.array([left, 80, left + FIGURE[0], 80 + FIGURE[1]]) / ((WIDTH, HEIGHT) * 2)
            detections.append(Detection(label=label, score=0.95, box_xyxy=tuple(box)))
        look = "none" if index % every else "full"
        reason = "cut" if index == cut else "motion"
        sample = Sample(at_s=index / FPS, reason=reason, checksum=0, detector_pass=look)
        found = [] if look == "none" or index in missed else detections
        tracklets += linker.update(sample, rgb, found)
    tracklets += linker.finish(frames / FPS)
    return sorted(tracklets, key=lambda each: (each.times_s[0], each.detections[0].box_xyxy))


def walker(index):
    return [(20 + 6 * index, RED, "person")]


def spans_s(tracklets):
    return [(each.times_s[0], each.until_s) for each in tracklets]


def lefts_px(tracklet):
    return [round(each.box_xyxy[0] * WIDTH) for each in tracklet.detections]


def test_optical_flow_carries_a_box_further_than_its_width_between_detections():
    [tracklet] = link(33, walker, every=8)
    assert lefts_px(tracklet) == [20, 68, 116, 164, 212]
    assert tracklet.velocity * WIDTH == pytest.approx([6 * FPS, 0], abs=3)


@pytest.mark.parametrize(("dense", "every"), [(True, 1), (False, 4)])
def test_two_people_who_cross_are_not_swapped(dense, every):
    def crossing(index):
        return [(80 + 6 * index, RED, "person"), (350 - 6 * index, BLUE, "person")]

    rightward, leftward, *fragments = map(lefts_px, link(45, crossing, dense=dense, every=every))
    assert leftward == list(range(350, 85, -6 * every))
    # The box of someone wholly hidden has the other's colours, and may be left over.
    assert fragments in ([], [[218]])
    assert rightward == [left for left in range(80, 345, 6 * every) if [left] not in fragments]


def test_a_brief_miss_is_bridged_and_a_longer_one_ends_the_tracklet_where_it_began():
    assert spans_s(link(24, walker, missed=range(8, 10))) == [(0, 3)]
    assert spans_s(link(24, walker, missed=range(8, 14))) == [(0, 1), (1.75, 3)]
    assert spans_s(link(24, walker, missed=range(8, 14), max_missed_s=1)) == [(0, 3)]


def test_a_cut_and_the_longest_duration_end_a_tracklet():
    assert spans_s(link(16, walker, cut=8)) == [(0, 1), (1, 2)]
    assert spans_s(link(16, walker, max_duration_s=1.2)) == [(0, 1.25), (1.25, 2)]


@pytest.mark.parametrize("successor", [(BLUE, "person"), (RED, "suitcase")])
def test_other_clothes_or_an_object_in_a_persons_place_start_a_new_tracklet(successor):
    tracklets = link(16, lambda index: [(100, *(successor if index >= 8 else (RED, "person")))])
    assert spans_s(tracklets) == [(0, 1), (1, 2)]


def test_a_box_that_fits_two_tracklets_alike_continues_neither():
    def merging(index):
        return [(left, RED, "person") for left in ([100, 124] if index < 8 else [112])]

    tracklets = link(16, merging, dense=True)
    assert [lefts_px(each) for each in tracklets[:2]] == [[100] * 8, [124] * 8]
    assert tracklets[2].times_s[0] == 1


def test_only_someone_whose_pixels_change_has_stirred():
    still, walking = link(8, lambda i: [(20, BLUE, "person"), (200 + 6 * i, RED, "person")])
    assert (still.stirred_frames, walking.stirred_frames) == (0, 7)
