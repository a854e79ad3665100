// Prints the errors that Khronos' validator finds in a GLB file, as JSON.
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[2]));
require("gltf-validator").validateBytes(bytes, { maxIssues: 0 }).then((report) => {
  console.log(JSON.stringify(report.issues.messages.filter((message) => message.severity === 0)));
});
