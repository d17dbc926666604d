"""Render clips and stills on demand, in memory, without holding a store open."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np
from anyio import CapacityLimiter, to_thread

from longtake.memory import Memory
from ray_jobs.media.decoder_process import DecoderPool
from ray_jobs.media.transcoder import still_frame, transcode

SEGMENT_S = 4
_BOX_RGB = (255, 196, 40)

# The whole picture, the surroundings of the boxes, or the first box alone.
Crop = Literal["none", "near", "portrait"]


class ClipRenderer:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._head = memory, memory.newest_version()
        # Two sets, so that a gallery's stills never hold up a clip.
        self._for_clips, self._for_stills = (
            DecoderPool(memory.settings.decode_deadline_s) for _ in range(2)
        )
        # Requests wait for a decoder without occupying a thread.
        pools = self._for_clips, self._for_stills
        self._limiters = {pool: CapacityLimiter(pool.size) for pool in pools}
        self._for_clips.last(transcode, [], 0.2)
        self._segments = lru_cache(128)(lambda head, *request: self._clip(True, *request))
        self._stills = lru_cache(2048)(lambda head, *request: self._still(*request))

    async def segment(self, as_of: str | None, id: str, start_s: float, px: int) -> bytes:
        request = as_of, id, start_s, start_s + SEGMENT_S, px
        return await self._run(self._for_clips, lambda: self._segments(self._newest(), *request))

    async def clip(
        self, as_of: str | None, id: str, start_s: float, end_s: float, px: int
    ) -> bytes:
        request = as_of, id, start_s, end_s, px
        return await self._run(self._for_stills, lambda: self._clip(False, *request))

    async def still(
        self,
        as_of: str | None,
        id: str,
        span: tuple[float, float],
        tracks: tuple[str, ...],
        crop: Crop,
        px: int,
    ) -> bytes:
        request = as_of, id, span, tracks, crop, px
        return await self._run(self._for_stills, lambda: self._stills(self._newest(), *request))

    def close(self) -> None:
        self._for_clips.close()
        self._for_stills.close()

    async def _run(self, decoders: DecoderPool, make: Callable[[], bytes]) -> bytes:
        return await to_thread.run_sync(make, limiter=self._limiters[decoders])

    def _newest(self) -> int | None:
        """Clear the caches at each new version, since it may be an erasure."""
        if (head := self._memory.newest_version()) != self._head:
            self._head = head
            self._segments.cache_clear()
            self._stills.cache_clear()
        return head

    def _clip(
        self, fragmented: bool, as_of: str | None, id: str, start_s: float, end_s: float, px: int
    ) -> bytes:
        with self._memory.camera_footage(id, as_of=as_of) as footage:
            pieces = footage.pieces(start_s, end_s)
        decoders = self._for_clips if fragmented else self._for_stills
        return bytes(decoders.last(transcode, pieces, end_s - start_s, px, fragmented))

    def _still(
        self,
        as_of: str | None,
        id: str,
        span: tuple[float, float],
        tracks: tuple[str, ...],
        crop: Crop,
        px: int,
    ) -> bytes:
        with self._memory.camera_footage(id, as_of=as_of) as footage:
            frame = footage.best_frame(*span, tracks)
        rgb = self._for_stills.last(still_frame, frame.path, frame.at_s)
        boxes = np.array(frame.boxes_xyxy).reshape(-1, 2, 2)
        if crop != "none" and len(boxes):
            rgb, boxes = _crop(rgb, boxes, crop)
        scale = px / max(rgb.shape[:2])
        size = [max(round(side * min(scale, 4)), 1) for side in rgb.shape[1::-1]]
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        rgb = cv2.resize(rgb, size, interpolation=method)
        for corners in (boxes * size).astype(int).tolist():
            cv2.rectangle(rgb, *corners, _BOX_RGB, 3)
        return bytes(cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1])


def _crop(rgb: np.ndarray, boxes: np.ndarray, crop: Crop) -> tuple[np.ndarray, np.ndarray]:
    """Crop around boxes of shape (n, 2, 2), in fractions. Return the picture and boxes to draw."""
    frame, portrait = np.array(rgb.shape[1::-1]), crop == "portrait"
    boxes = (boxes[:1] if portrait else boxes) * frame
    low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
    shape, margin = (np.array([3, 4]), 1.15) if portrait else (np.array([16, 9]), 2.0)
    size = np.clip(shape * margin * ((high - low) / shape).max(), 8, frame).astype(int)
    corner = np.clip((low + high - size) / 2, 0, frame - size).astype(int)
    (left, top), (right, bottom) = corner, corner + size
    return rgb[top:bottom, left:right], boxes[:0] if portrait else (boxes - corner) / size
