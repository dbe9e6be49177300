#!/bin/bash
# Starts slurmctld for the site in $1/slurm.conf, submits each $1/*.sbatch to it alone, and writes what became of the
# job beside it. It is run as root in a network namespace of its own, which has nothing but loopback.
set -eu
cd "$1"
export SLURM_CONF=$PWD/slurm.conf
ip link set lo up
# With only 127.0.0.1, glibc's address look-ups find nothing.
ip addr add 127.0.0.2/8 dev lo

for script in *.sbatch; do
  # A job that started never ends without a slurmd, so the controller begins anew after one.
  if [ -z "${controller:-}" ]; then
    slurmctld -D -c >>controller.log 2>&1 &
    controller=$!
    trap 'kill -9 $controller' EXIT
    for _ in $(seq 200); do grep -qs 'Running as primary' controller.log && break || sleep 0.05; done
    : >controller.log
    scontrol show nodes >nodes.txt
    scontrol show partitions >partitions.txt
    sinfo -N -o '%N %P %a %c %m %G %f %l %s %T' >sinfo.txt
  fi
  if ! id=$(sbatch --parsable "$script" 2>"$script.said"); then continue; fi
  for _ in $(seq 40); do
    state=$(squeue -h -t all -j "$id" -o '%T %r')
    # Of several partitions, the later ones are tried only in the scheduler's next pass.
    [[ $state == RUNNING* || $state == *PartitionConfig ]] && break || sleep 0.1
  done
  echo "$state" >"$script.state"
  if [[ $state == PENDING* ]]; then
    scancel "$id"
  else
    kill -9 "$controller"
    wait "$controller" 2>/dev/null || true
    trap - EXIT
    controller=
  fi
done
