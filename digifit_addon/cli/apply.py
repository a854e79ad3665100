"""`digifit apply`."""

from argparse import Namespace

from .. import api
from .common import dress, open_character
from .outcome import SUCCESS, Outcome


def run(args: Namespace) -> Outcome:
    body = open_character(args)
    dress(body, args)
    objects = []
    if args.output.suffix.lower() == ".blend":
        objects = [copy.name for copy in api.apply(body)]
        api.wear(body, [])
        for part in api.body_parts(body):
            if not part.library:
                part.hide_viewport = part.hide_render = True
        api.save_blend(args.output)
    else:
        api.export_applied(body, args.output)
    return Outcome(SUCCESS, [f"Wrote {args.output}"], {"objects": objects, "output": str(args.output)})
