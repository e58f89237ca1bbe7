import type { Viewport } from '@xyflow/react';
import type { Box, Layout } from './layout.ts';

type Size = Pick<Box, 'width' | 'height'>;

const MARGIN = 24;
/** Smaller than this, the steps cannot be read. */
const READABLE = 0.7;

/** All of it, if it can be read so. Else its beginning. */
export function openingView(layout: Layout, frame: Size): Viewport {
  const fitting = Math.min((frame.width - 2 * MARGIN) / layout.width, (frame.height - 2 * MARGIN) / layout.height);
  const zoom = Math.min(Math.max(fitting, READABLE), 1);
  const [first] = [...layout.boxes.values()].sort((a, b) => a.y - b.y);
  const middle = layout.width * zoom > frame.width && first ? first.x + first.width / 2 : layout.width / 2;
  return { zoom, x: frame.width / 2 - middle * zoom, y: MARGIN };
}

/** Nothing if the head of the box is in view already. */
export function viewShowing(box: Box, { x, y, zoom }: Viewport, frame: Size): Viewport | undefined {
  const [left, top] = [box.x * zoom + x, box.y * zoom + y];
  const [width, height] = [Math.min(box.width, 232) * zoom, Math.min(box.height, 52) * zoom];
  const across = left < 0 || left + width > frame.width ? (frame.width - width) / 2 - left : 0;
  const down = top < 0 || top + height > frame.height ? (frame.height - height) / 2 - top : 0;
  return across || down ? { zoom, x: x + across, y: y + down } : undefined;
}
