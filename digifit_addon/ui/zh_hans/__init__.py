"""Simplified Chinese, translated by a model. Tests check that nothing shown is missing."""

from . import avatars, browsing, budget, exporting, general, hair, inspecting, mending, packaging, refitting, settings

TEXTS = {
    english: chinese
    for subject in (
        avatars,
        browsing,
        budget,
        exporting,
        general,
        hair,
        inspecting,
        mending,
        packaging,
        refitting,
        settings,
    )
    for english, chinese in subject.TEXTS.items()
}
