# shellcheck shell=bash
# Sourced by the scripts that fetch from a Debian suite other than this machine's.

# Fetches the lists of one source, such as "deb sid", into the folder `state`, and leaves in the array `apt` the
# command that uses them. Further arguments are options for it. The machine's own lists do not change.
use_apt_source() {
  local state=$1 kind=$2 suite=$3 mirror
  shift 3
  mkdir -p "$state"/{lists,archives}/partial
  chmod 755 "$state"
  touch "$state/status"
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | grep -v security | sort -u | sed -n 1p)
  echo "$kind $mirror $suite main" >"$state/sources.list"
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State=$state"
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Debug::NoLocking=true "$@")
  "${apt[@]}" update
}
