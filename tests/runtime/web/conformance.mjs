// Answers the worst error in each case: with nothing broken, then with each term broken in turn.
import { pathToFileURL } from "node:url";
import { answer, job } from "./job.mjs";

let broken;
globalThis.on = (term) => (term === broken ? 0 : 1);
globalThis.least = (term, a, b) => (term === broken ? Math.max(a, b) : Math.min(a, b));
globalThis.most = (term, a, b) => -least(term, -a, -b);
const { fit, raise } = await import(pathToFileURL(job.fit));

const planes = (map) => map && { ...map, bytes: [0, 1, 2].flatMap((c) => map.bytes.filter((_, i) => i % 3 === c)) };
const cases = job.cases.map(({ settings, layers }) => ({
  settings,
  layers: layers.map((layer) => ({ ...layer, mask: planes(layer.mask), normalMap: planes(layer.normal_map), drape: planes(layer.drape) })),
}));

answer(Array.from({ length: job.terms + 1 }, (_, term) => {
  broken = term;
  return cases.map(({ settings, layers }) => {
    const results = fit(layers, settings, job.constants).map((result, place) => {
      const { offset } = layers[place], over = layers.slice(place + 1).filter(({ mask }) => mask);
      if (offset) raise({ ...layers[place], lift: offset }, over, settings, job.constants, result.offsets);
      return { ...result, morphs: [...result.morphs.values()].flatMap((moves) => [...moves]) };
    });
    const errors = results.flatMap((result, place) =>
      Object.entries(layers[place].expected).flatMap(([name, values]) => values.map((value, i) => Math.abs(value - result[name][i]))));
    return errors.every(Number.isFinite) ? Math.max(...errors) : 1;
  });
}));
