"""`crosswind prefix`."""

from crosswind.native import cmake_prefix


def prefix() -> None:
    """Print the CMAKE_PREFIX_PATH under which a C++ plug-in finds this very build."""
    print(cmake_prefix())
