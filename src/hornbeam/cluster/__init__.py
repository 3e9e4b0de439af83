"""Learning and scoring on a Dask cluster, which does all scheduling, spilling and recovery.

Every task is a pure function of its inputs, and nothing is scattered from the client, so Dask can
compute again whatever a dead worker held.
"""

from importlib.util import find_spec

from hornbeam.errors import ClusterError

if find_spec("distributed") is None:
    raise ClusterError("a cluster needs Dask: install Hornbeam with its extra, as '.[dask]'")
