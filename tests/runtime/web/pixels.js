// The software renderer snaps vertices to a sixteenth of a pixel. So pictures are drawn larger, and thinned.
export const FINER = 3;

/** Rows of red, from the centre of each FINER by FINER block of RGBA pixels. */
export function reds(pixels, size) {
  const centres = Array.from({ length: size }, (_, i) => FINER * i + (FINER - 1) / 2);
  return centres.map((y) => centres.map((x) => pixels[4 * (y * FINER * size + x)]));
}

export const layersOf = (rows) => rows.map((row) => row.map((red) => Math.round(red / 25.5)));
