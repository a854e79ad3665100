// The engine-free wardrobe on plain arrays. Answers each case's state after opening, and after each step.
import { readFile } from "node:fs/promises";
import { BaseWardrobe, Cut, DigiFitError, Package } from "../../../runtimes/web/digifit-core.js";
import { answer, job } from "./job.mjs";

const answers = [];
for (const { folder, surfaces: given, steps, mirrored } of job.cases) {
  const states = [];
  const surfaces = given.map(({ node, positions, indices }) => ({
    node, positions, state: { visible: true, positions, indices },
    show(visible) {
      this.state = { ...this.state, visible };
    },
    reshape(moved, clip, morphs) {
      const cut = new Cut(clip);
      this.state = { ...this.state, indices: [...cut.triangles(indices)], positions: [...cut.extend(moved)] };
      this.state.heavier = morphs.has("Heavier") ? [...morphs.get("Heavier")] : null;
    },
  }));
  async function record(work) {
    const error = await work().then(() => null, (error) => (error instanceof DigiFitError ? error.message : Promise.reject(error)));
    states.push({ error, surfaces: surfaces.map(({ state }) => state) });
  }
  const read = async (path) => new Uint8Array(await readFile(`${folder}/${path}`)).buffer;
  let wardrobe;
  await record(async () => {
    wardrobe = await new BaseWardrobe(await Package.open("wardrobe.json", read), surfaces, { mirrored }).start();
  });
  for (const { wear, outfit, classic, offsets = {} } of wardrobe ? steps : []) {
    await record(async () => {
      wardrobe.settings.method = classic ? "CLASSIC" : "ADAPTIVE";
      await (outfit ? wardrobe.wearOutfit(outfit) : wardrobe.wear(wear));
      for (const [hair, offset] of Object.entries(offsets)) await wardrobe.setHairOffset(hair, offset);
    });
  }
  answers.push(states);
}
answer(answers);
