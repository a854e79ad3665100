// Answers the coarser levels of a mesh.
import { levelsOf } from "../../../runtimes/web/levels.js";
import { answer, job } from "./job.mjs";

answer(levelsOf(job.parts, job.positions.flat(), job.clip).slice(1).map(({ parts }) => parts.map((part) => [...part])));
