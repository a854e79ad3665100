def pytest_sessionstart(session):
    """Not imported at the top: pytest-blender reads this file in a Python that has no bpy."""
    session.config.pluginmanager.import_plugin("scene_fixtures")
