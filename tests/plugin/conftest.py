from tests.plugin.packages import install

__all__ = ["install"]
