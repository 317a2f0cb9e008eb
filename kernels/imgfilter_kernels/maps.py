"""Reading the network's map of cells, and the edges in those cells, along boxes."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.cells import BUSY, CELL, EDGE_MEASURES, FAINT, FLAT_AFTER, FLAT_BEFORE, SHARP, STRONG
from imgfilter_kernels.compiler import bare_kernel
from imgfilter_kernels.lanes import convert, full, load, store

Floats = NDArray[np.float32]
Maps = NDArray[np.int8]
Boxes = NDArray[np.int64]

CORE, PICTURE, SIDES, TEXT, REACH = 0, 1, 2, 6, 7
"""A map's channels. The first seven are log-odds: that the cell is deep inside a picture, in a picture, on its left,
top, right or bottom side, or text. Then come the logarithms of the distances to the four sides, in cells."""
CHANNELS = 16

CORE_INSET = 0.9
"""How far inside a picture its core begins, in cells: enough to part pictures that touch."""

PROFILE = 48
"""The pixels across a side that its profile covers."""

PROFILE_UNIT = 64
"""What stands for 1 in a profile."""

PROFILE_CELLS = PROFILE // CELL + 3
"""The lines of cells that a profile is made from."""

_MOST_SAMPLES, _MOST_ON_A_LINE = 14, 28  # each way, in a rectangle


@bare_kernel
def clipped_means(maps: Maps, first_channel: int, least: int, most: int, rectangles: Boxes, out: Floats) -> None:
    """Fill `out[rectangle]` with the means of CHANNELS channels, each clipped, over evenly spread cells.

    Rectangles are (x0, y0, x1, y1) in cells. A cell outside the map counts as `least`.
    """
    for k in range(rectangles.shape[0]):
        left, top = rectangles[k, 0], rectangles[k, 1]
        width, height = rectangles[k, 2] - left, rectangles[k, 3] - top
        limit = _MOST_ON_A_LINE if width == 1 or height == 1 else _MOST_SAMPLES
        across, down = min(width, limit), min(height, limit)
        total, wide, tall = full(0, np.int32, CHANNELS), width / across, height / down
        for i in range(down):
            row = top + np.int64((i + 0.5) * tall)
            for j in range(across if 0 <= row < maps.shape[0] else 0):
                column = left + np.int64((j + 0.5) * wide)
                if 0 <= column < maps.shape[1]:
                    cell = load(maps, (row * maps.shape[1] + column) * maps.shape[2] + first_channel, CHANNELS)
                    total += convert(min(max(cell, least), most), np.int32) - least
        store(out, k * CHANNELS, convert(total, np.float32) * (1 / (across * down)) + least)


@bare_kernel
def cluster_votes(votes: Floats, weights: Floats, rows: Floats, agreement: float, clusters: Floats) -> int:
    """Join each vote, a box, to a cluster whose mean it overlaps by `agreement`, and count the clusters.

    Votes come from the top down, and `rows` are their cells' heights. Each side has a weight. `clusters` starts as
    zeros, and gets the mean sides, their total weights, and the number of votes.
    """
    count = oldest = recent = 0
    for k in range(votes.shape[0]):
        while oldest < count and clusters[oldest, 3] < rows[k]:
            oldest += 1
        # The cluster of the vote before is the likeliest, so it is tried first.
        tried = oldest
        while recent < count:
            width = min(votes[k, 2], clusters[recent, 2]) - max(votes[k, 0], clusters[recent, 0])
            height = min(votes[k, 3], clusters[recent, 3]) - max(votes[k, 1], clusters[recent, 1])
            both = (votes[k, 2] - votes[k, 0]) * (votes[k, 3] - votes[k, 1])
            both += (clusters[recent, 2] - clusters[recent, 0]) * (clusters[recent, 3] - clusters[recent, 1])
            if width > 0 and width * height >= agreement * (both - width * height):
                break
            recent, tried = tried, tried + 1
        count += recent == count
        clusters[recent, 8] += 1
        for side in range(4):
            clusters[recent, 4 + side] += weights[k, side]
            share = weights[k, side] / clusters[recent, 4 + side]
            clusters[recent, side] += (votes[k, side] - clusters[recent, side]) * share
    return count


@bare_kernel
def sum_edges(edges: NDArray[np.uint8], lines: Boxes, sums: Floats, peaks: Floats) -> None:
    """Fill `sums[measure, 8 * line + pixel]` with each edge measure's mean along a line, and `peaks` with its top.

    A line is (x0, y0, x1, y1) in cells. Even sides' lines are vertical, and each side has PROFILE_CELLS lines.
    """
    pitch = edges.shape[2]
    for k in range(lines.shape[0]):
        axis, left, top = k // PROFILE_CELLS & 1, lines[k, 0], lines[k, 1]
        length, step = lines[k, 3 - axis] - lines[k, 1 - axis], CELL if axis else 2 * EDGE_MEASURES * pitch
        is_inside = 0 <= top < edges.shape[0] and 0 <= left * CELL < pitch
        for measure in range(EDGE_MEASURES):
            total, peak = full(0, np.int32, CELL), full(0, np.uint8, CELL)
            first = ((2 * top + axis) * EDGE_MEASURES + measure) * pitch + left * CELL
            for along in range(length if is_inside else 0):
                counts = load(edges, first + along * step, CELL)
                total, peak = total + convert(counts, np.int32), max(peak, counts)
            store(sums, measure * sums.shape[1] + k * CELL, convert(total, np.float32) * (1 / length))
            store(peaks, measure * sums.shape[1] + k * CELL, convert(min(peak, 4), np.float32) * 0.25)


@bare_kernel
def side_profiles(
    boxes: Boxes, size: tuple[int, int], lines: Boxes, chances: Floats, sums: Floats, peaks: Floats, out: Maps
) -> None:
    """Fill `out[4 * box + side, place, channel]`, which starts as zeros, with what lies across it from the outside in.

    `chances` are the map's along each side's `lines`, and `sums` and `peaks` are from `sum_edges`. The last channel
    is left to the caller.
    """
    for k in range(out.shape[0]):
        side, first = k & 3, k * PROFILE_CELLS
        is_far, extent, start = side >> 1, size[side & 1], (lines[first, side & 1] - first) * CELL
        for step in range(PROFILE):
            place = boxes[k >> 2, side] + (1 - 2 * is_far) * (step - PROFILE // 2)
            at = place - start
            if 0 <= place < extent:
                out[k, step, 0] = sums[FAINT, at] * (PROFILE_UNIT / CELL)
                out[k, step, 1] = sums[STRONG, at] * (PROFILE_UNIT / CELL)
                out[k, step, 2] = sums[SHARP, at] * (PROFILE_UNIT / 128)
                out[k, step, 3] = sums[FLAT_BEFORE + is_far, at] * (PROFILE_UNIT / CELL)
                out[k, step, 4] = sums[FLAT_AFTER - is_far, at] * (PROFILE_UNIT / CELL)
                out[k, step, 5], out[k, step, 6] = peaks[FAINT, at] * PROFILE_UNIT, peaks[STRONG, at] * PROFILE_UNIT
            if 0 <= place - is_far < extent:  # the pixel just inside a side at this place
                out[k, step, 7] = sums[BUSY, at - is_far] * (PROFILE_UNIT / CELL)
                out[k, step, 8] = peaks[BUSY, at - is_far] * PROFILE_UNIT
            else:
                out[k, step, 9] = PROFILE_UNIT
            line, share = (at - CELL // 2) >> 3, ((at - CELL // 2) & 7) / CELL
            for slot, channel in (10, CORE), (11, PICTURE), (12, TEXT), (13, SIDES + side):
                out[k, step, slot] = (
                    chances[line, channel] * (1 - share) + chances[line + 1, channel] * share
                ) * PROFILE_UNIT
            out[k, step, 14] = 2 * step
