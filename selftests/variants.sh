#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs variants, which prints its own KTAP, with the modules loaded.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

set -e
fresh_state
trap 'rmmod lock_traffic; is_builtin || unload' EXIT
variants
