"""OLD"""

from dmlcheck.device.fault import Fault
from dmlcheck.device.sub_model import SubModelRun as Case

__all__ = ["Case", "Fault"]
