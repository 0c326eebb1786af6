"""A real Slurm cluster of two nodes, which are both this machine. It needs a network namespace of its own."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from translation_pipeline_tests.project import wait_for
from translation_pipeline_tests.real_engines.programs import running

NODES = ("one", "two")
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
ReturnToService=2
KillWait=10
NodeName=one NodeHostname={host} NodeAddr=127.0.0.1 Port=7001 CPUs=2
NodeName=two NodeHostname={host} NodeAddr=127.0.0.1 Port=7002 CPUs=2
PartitionName=batch Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
"""


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def jobs(fields="%i"):
    return slurm("squeue", "--noheader", f"--format={fields}").splitlines()


def take_every_node(partition, seconds):
    flags = [f"--partition={partition}", f"--nodes={len(NODES)}", "--exclusive", "--output=/dev/null", "--parsable"]
    return slurm("sbatch", *flags, f"--wrap=sleep {seconds}")


@contextmanager
def cluster(folder, monkeypatch):
    host, key, log = socket.gethostname().partition(".")[0], folder / "munge.key", folder / "daemons.log"
    key.touch(0o600)
    key.write_bytes(os.urandom(128))
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, folder=folder))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    munge = [f"--{name}={folder}/munge.{name}" for name in ("socket", "pid-file", "seed-file")]
    with ExitStack() as daemons:
        # --force: it would have the folders above its socket open to every user, and a test's are private.
        daemons.enter_context(running(log, "munged", "--foreground", "--force", f"--key-file={key}", *munge))
        wait_for((folder / "munge.socket").exists)
        daemons.enter_context(running(log, "slurmctld", "-D", port=6817))
        for number, node in enumerate(NODES, 7001):
            daemons.enter_context(running(log, "slurmd", "-D", "-N", node, port=number))
        wait_for(lambda: slurm("sinfo", "--noheader", "--format=%t").split() == ["idle"])
        yield
