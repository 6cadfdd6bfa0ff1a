"""What tests import. docs/testing.md describes it."""

from .cases import GuestTest, HostTest, lengthy, slow
from .checkout import BUILD, FIXTURES, ROOT, SHARED, SYSDRILL
from .guest import Guest, Result
from .kernels import MAIN_KERNELS
from .shared import reads_shared

__all__ = ["BUILD", "FIXTURES", "MAIN_KERNELS", "ROOT", "SHARED", "SYSDRILL", "Guest", "GuestTest", "HostTest",
           "Result", "lengthy", "reads_shared", "slow"]
