import os
import time
from collections import Counter
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest

from ray_jobs.failures import Unreadable
from ray_jobs.media.decoder_process import DecoderProcess
from ray_jobs.media.decoders.subtitles import read_sidecar
from ray_jobs.media.probe import probe
from testkit import clips
from testkit.decoding import assert_citations_reopen, gaps, read_all


def test_motion_is_sampled_densely_rest_at_the_base_rate_and_idleness_hardly(tmp_path):
    chosen, _ = read_all(clips.write(tmp_path / "a.mp4", clips.room(140, mover=(10, 14))))
    per_second = Counter(int(c.sample.at_s) for c in chosen)
    assert [per_second[second] for second in (11, 12, 13)] == [8, 8, 8]
    assert [c.sample.reason for c in chosen if c.sample.at_s > 14.5] == ["base", "idle"]


def test_a_cut_is_sampled_and_a_pan_is_no_cut(tmp_path):
    from skimage import data

    wide = data.coffee()
    pan = [wide[:240, left : left + 320] for left in range(0, 200, 10)]
    chosen, _ = read_all(clips.write(tmp_path / "a.mp4", [*clips.room(2), *pan]))
    assert [c.sample.at_s for c in chosen if c.sample.reason == "cut"] == [2.0]
    assert sum(c.sample.shift_xy[0] for c in chosen) == pytest.approx(-190 / 320, abs=0.05)


def test_the_background_carries_into_the_next_file(tmp_path):
    _, first = read_all(clips.write(tmp_path / "a.mp4", clips.room(5)))
    chosen, _ = read_all(clips.write(tmp_path / "b.mp4", clips.room(5, 1)), first.sampler_state)
    assert [c.sample.reason for c in chosen] == ["carried"]


def test_every_real_format_reads_whole_and_its_citations_reopen(footage):
    for path in sorted((footage / "formats").iterdir()):
        chosen, finished = read_all(path)
        assert (finished.summary.damage, bool(chosen)) == ("", path.suffix != ".mp3"), path
        assert_citations_reopen(path, chosen)


def test_a_header_that_understates_the_length_is_not_believed(footage):
    path = footage / "mall/front.mpg"
    assert list(probe(str(path)))[-1].duration_s == pytest.approx(15.3, abs=0.2)
    assert read_all(path)[1].summary.duration_s == pytest.approx(15.3, abs=0.2)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_late_start_and_a_variable_rate_keep_the_players_time(tmp_path, suffix):
    times_s = 5000 + np.cumsum(np.random.default_rng(0).uniform(0.05, 0.6, 40))
    path = clips.write(tmp_path / f"a.{suffix}", clips.room(4, mover=(0, 4)), times_s=times_s)
    chosen, _ = read_all(path)
    assert chosen[-1].sample.at_s == pytest.approx(times_s[-1] - times_s[0], abs=0.2)
    assert_citations_reopen(path, chosen)


def marked():
    """A bright square in the top left corner."""
    picture = np.full((240, 320, 3), 60, np.uint8)
    picture[:80, :80] = 240
    return picture


def assert_upright(rgb):
    assert rgb.shape == (240, 320, 3)
    assert np.abs(rgb.astype(int) - marked()).mean() < 4


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotated_picture_is_stood_upright(tmp_path, turns):
    stored = np.ascontiguousarray(np.rot90(marked(), -turns))
    path = clips.write(
        tmp_path / "a.mp4", [stored] * 3, prepare=lambda _, s: s.set_display_rotation(90 * turns)
    )
    assert_upright(read_all(path)[0][0].rgb)


def test_non_square_pixels_are_undistorted(tmp_path):
    def widen(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = clips.write(tmp_path / "a.mp4", [marked()[:, ::2].copy()] * 3, prepare=widen)
    assert_upright(read_all(path)[0][0].rgb)


def test_ten_bits_look_like_eight(tmp_path):
    path = clips.write(tmp_path / "a.mkv", [marked()] * 3, codec="ffv1", pix_fmt="yuv420p10le")
    assert_upright(read_all(path)[0][0].rgb)


def test_an_interlaced_picture_is_not_combed(tmp_path):
    combed = marked()
    combed[1::2] = np.roll(combed[1::2], 120, axis=1)
    options = {"x264-params": "tff=1", "crf": "5"}
    rgb = read_all(clips.write(tmp_path / "a.mp4", [combed] * 3, options=options))[0][0].rgb
    assert_upright(rgb)


def test_a_size_change_and_a_clock_restart_in_mid_file_lose_nothing(tmp_path):
    small = [picture[::2, ::2].copy() for picture in clips.room(3, mover=(0, 3))]
    halves = [clips.write(tmp_path / f"{n}.ts", p) for n, p in enumerate([clips.room(3), small])]
    (path := tmp_path / "both.ts").write_bytes(b"".join(half.read_bytes() for half in halves))
    chosen, finished = read_all(path)
    assert finished.summary.duration_s == pytest.approx(6, abs=0.2)
    assert {c.rgb.shape[:2] for c in chosen} == {(240, 320), (120, 160)}
    assert_citations_reopen(path, chosen)


def test_cover_art_is_not_the_picture(tmp_path):
    def as_cover(_, stream):
        stream.disposition = av.stream.Disposition.attached_pic

    path = tmp_path / "a.mp4"
    clips.write(
        path, [marked()], codec="png", pix_fmt="rgb24", sound=clips.clatter(3, 0), prepare=as_cover
    )
    chosen, finished = read_all(path)
    assert chosen == []
    assert gaps(finished, "sound_only") == [pytest.approx((0, 3), abs=0.2)]


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = clips.write(
        tmp_path / "a.mkv", clips.room(1), prepare=lambda f, _: f.metadata.update(title="XXXX")
    )
    path.write_bytes(path.read_bytes().replace(b"XXXX", b"\xc4\xe3\xff\xfe"))
    assert list(probe(str(path)))[-1].duration_s == pytest.approx(1)
    assert read_all(path)[0]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_truncated_file_keeps_its_start_and_names_its_tail(tmp_path, suffix):
    container = {"options": {"movflags": "faststart"}} if suffix == "mp4" else {}
    path = clips.write(tmp_path / f"a.{suffix}", clips.room(10), container=container)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    _, finished = read_all(path)
    assert "truncated" in finished.summary.damage
    assert gaps(finished, "damaged") == [pytest.approx((4.6, 10), abs=1)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_damage_in_the_middle_is_a_named_gap(tmp_path, suffix):
    path = clips.write(tmp_path / f"a.{suffix}", clips.room(20, mover=(17, 19)))
    content = bytearray(path.read_bytes())
    start, end = int(0.4 * len(content)), int(0.55 * len(content))
    content[start:end] = bytes(end - start)
    path.write_bytes(content)
    chosen, finished = read_all(path)
    assert "damaged between" in finished.summary.damage
    assert gaps(finished, "damaged") == [pytest.approx((8, 11.5), abs=1.6)]
    assert any(17 <= c.sample.at_s < 19 for c in chosen)


def test_black_bars_and_a_frozen_picture_are_gaps_but_a_quiet_room_is_not(tmp_path):
    live = list(clips.room(10))
    colours = [
        (192, 192, 192),
        (192, 192, 0),
        (0, 192, 192),
        (0, 192, 0),
        (192, 0, 192),
        (192, 0, 0),
        (0, 0, 192),
        (0, 0, 0),
    ]
    bars = np.repeat(np.array([colours], np.uint8), 40, axis=1).repeat(240, axis=0)
    pictures = [*live, *[live[0] * 0] * 50, *live, *[bars] * 50, *live, *[live[-1]] * 200, *live]
    _, finished = read_all(clips.write(tmp_path / "a.mp4", pictures))
    assert gaps(finished, "black") == [pytest.approx((10, 15), abs=0.2)]
    assert gaps(finished, "frozen") == [
        pytest.approx((25, 30), abs=0.2),
        pytest.approx((41, 60), abs=3),
    ]


def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path):
    (path := tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W12000 H9000 F1:1 C420\nFRAME\n")
    with pytest.raises(Unreadable, match="limit of 8192x8192"):
        list(probe(str(path)))


def test_a_length_past_the_limit_is_refused(tmp_path):
    path = clips.write(tmp_path / "a.mkv", clips.room(0.3), times_s=[0, 90000, 180000])
    with pytest.raises(Unreadable, match="limit of 48 hours"):
        list(probe(str(path)))


def test_a_playlist_posing_as_a_video_opens_no_other_file(tmp_path):
    clips.write(tmp_path / "private.mp4", clips.room(1))
    (path := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(Unreadable):
        read_all(path)


def hang():
    yield "alive"
    time.sleep(600)


def crash():
    yield "alive"
    os.abort()


@pytest.mark.parametrize(("fault", "cause"), [(hang, "no progress"), (crash, "crashed")])
def test_a_decoder_that_hangs_or_crashes_costs_one_file(tmp_path, fault, cause):
    path = clips.write(tmp_path / "a.mp4", clips.room(1))
    with closing(DecoderProcess(deadline_s=5)) as decoder:
        with pytest.raises(Unreadable, match=cause):
            decoder.last(fault)
        assert decoder.last(probe, str(path)).duration_s == pytest.approx(1)


def test_embedded_subtitles_are_read(footage):
    cue = read_all(footage / "formats/nasa_13013.mp4")[1].summary.cues[0]
    assert "optical and science segment" in cue.text
    assert cue.start_s == pytest.approx(0.2, abs=0.1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.srt", "1\n00:00:01,500 --> 00:00:03,000\n<i>Open</i> the\ndoor & 开门\n"),
        ("a.SRT", "\ufeff\r\n1\r\n0:00:01.5 --> 0:00:03.0\r\nOpen the door & 开门\r\n\r\n\r\n"),
        (
            "a.vtt",
            "WEBVTT\n\nNOTE x\n\nintro\n00:01.500 --> 00:03.000 line:0\n"
            "<v Guard>Open the door &amp; 开门\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\n00:01.500 --> 00:03.000\nOpen the door &amp; 开门\n\n"
            "NOTE not spoken\n\nlast\n00:04.000 --> 00:05.000\n\n",
        ),
    ],
)
def test_subtitles_as_people_save_them(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(text.encode())
    assert [(cue.start_s, cue.end_s, cue.text) for cue in read_sidecar(str(path))] == [
        (1.5, 3.0, "Open the door & 开门")
    ]
