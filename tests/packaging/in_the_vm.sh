#!/bin/bash
# Runs as a service inside the virtual machine of test_vm.py, and prints each case to the second serial port.
set -eu
grep -q inquest-test-vm /proc/cmdline
trap 'journalctl -n 60 --no-pager; systemctl poweroff -ff' EXIT

count_cases() { inquest sql --db "$1" --json 'SELECT count(*) FROM cases' | grep -q "\[\[$2\]\]"; }
await() {
  local end=$((SECONDS + 150))
  until "$@" 2>/dev/null; do sleep 2 && ((SECONDS < end)) || return 1; done
}
print_cases() {
  for id in $(inquest sql --db "$1" 'SELECT id FROM cases' | grep -oE '[0-9a-f]{24}'); do
    inquest show --db "$1" --json "$id" >/dev/ttyS1
  done
}
has_logged() { journalctl -u inquest-collect | grep -q "$1"; }

db=/var/lib/inquest-server/fleet.db
ulimit -c unlimited
systemctl start systemd-coredump.socket inquest-serve inquest-collect
await test -e $db
/srv/service watched || await count_cases $db 1

inquest collect --config /etc/inquest/collect.conf --print-core-pattern | sysctl -p -
sysctl fs.suid_dumpable=2
/srv/service kernel || await count_cases $db 2
/srv/service leader || await count_cases $db 3
setpriv --reuid=65534 --regid=65534 --clear-groups /srv/privileged secret || await count_cases $db 4
sysctl kernel.core_pattern=core
await has_logged 'crashes are not collected'
print_cases $db

systemctl stop inquest-serve inquest-collect
rm -r /var/spool/inquest
systemctl start containerd
for image in /srv/*.oci.tar; do ctr -n k8s.io images import --snapshotter native "$image"; done
systemd-run --unit kubelet /srv/kubelet --config /srv/kubelet.json --hostname-override node-7
await grep -q /opt/inquest /proc/sys/kernel/core_pattern
mv /srv/crashing.json /srv/pods/
await count_cases /srv/store/fleet.db 1
print_cases /srv/store/fleet.db
