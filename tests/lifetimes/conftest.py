"""Without tfraw's checks, the cases here would read freed memory, abort or hang. So they run in other processes."""

from isolation import IsolatedModule


def pytest_collect_file(file_path, parent):
    is_named = parent.session.isinitpath(file_path)  # Then pytest asks for the module itself.
    return None if is_named else pytest_pycollect_makemodule(file_path, parent)


def pytest_pycollect_makemodule(module_path, parent):
    return IsolatedModule.from_parent(parent, path=module_path) if module_path.match("cases_of_*.py") else None
