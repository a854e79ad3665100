// The job and its answer are the files named last on the command line.
import { readFileSync, writeFileSync } from "node:fs";

export const job = JSON.parse(readFileSync(process.argv.at(-2)));
export const answer = (value) => writeFileSync(process.argv.at(-1), JSON.stringify(value));
