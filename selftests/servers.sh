#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stalls of real programs and filesystems, and the same programs when they are healthy.
# The guests whose names end in "-servers" have them all. CALM_SECONDS lengthens the runs under catch.
# shellcheck source=selftests/disk.sh
. "$(dirname "$0")/disk.sh"

PATH=$(echo /usr/lib/postgresql/*/bin):$PATH
SERVICE=/sys/fs/cgroup/lockcon-service

make_filesystem()
{
	modprobe "$1"
	SIZE=320M make_disk "mkfs.$1" "${@:2}"
	mount_disk -t "$1"
}

slow_sync()
{
	make_filesystem "$1"
	record_stall sync_loop
	expect_no_finding

	delay 0 100
	record_stall sync_loop
	expect_finding syncer ".* io:$disk"
	expect_lost syncer
	expect_caught
	sed -n 3p brief | grep -E "I/O on $disk \(lockcon.*\), which is slow"
	expect_eq "the findings" "$(jq '.findings | length' explained)" 1
}

# The recording ends before the disk has answered.
hung_sync()
{
	make_filesystem "$1"
	delay 0 6000
	dd if=/dev/zero of=slow/new bs=4k count=1 conv=fsync status=none &
	record_run "hung_sync-$1" -p $! sleep 2
	look
	delay 0 0
	wait $!
	expect_finding dd ".* io:$disk"
	expect_tree 'io( \S+)* dd:\S+'
}

# The open file keeps its list of extents in memory, but not the blocks of their tree.
xfs_extents()
{
	make_filesystem xfs -b size=1024
	: >slow/table
	exec 5<slow/table
	afterwards eval 'exec 5<&-'
	env -C slow stall scatter_extents
	fsfreeze -f slow
	fsfreeze -u slow
	for _ in 1 2 3 4; do echo 2 >/proc/sys/vm/drop_caches; done
	# If a write ended before io_submit() returned, the reactor would do the worker's job itself.
	delay 250 10
	record_stall unwritten_extents
	expect_finding reactor "wait:\S+ holder:kworker\S+ wait:\S+ io:$disk"
	expect_lost reactor
	expect_caught
	sed -n 2p brief | grep -F "$PWD/slow/table"
}

stopped_bindfs()
{
	local daemon

	modprobe fuse
	mkdir real mirror
	echo text >real/file
	bindfs -f -o attr_timeout=60 real mirror &
	daemon=$!
	await test -e mirror/file
	afterwards umount -l mirror
	record_run healthy_bindfs cat mirror/file
	expect_no_finding

	kill -STOP $daemon
	cat mirror/file >copy &
	record_run stopped_bindfs -p $! sleep 2
	look
	expect_finding cat 'wait:fuse waker:bindfs stopped'
	expect_tree 'stopped:bindfs cat:fuse'
	sed -n 2p brief | grep -F "on $PWD/mirror"
	expect_eq "the remedy" "$(jq -r '.findings[0].remedy.name' explained)" resume
	kill -CONT $daemon
	wait $!
	expect_eq "the copy" "$(<copy)" text

	# The file is open already, so the reader waits for a folio that is being read ahead.
	seq 200000 >real/large
	stall read_past_stop $daemon <mirror/large &
	await is_asleep_in $! 'folio_wait_bit\w*'
	record_run stopped_read -p $! sleep 1
	kill -CONT $daemon
	expect_finding stall 'wait:fuse waker:bindfs stopped'
}

start_nfs()
{
	busybox ip link set lo up
	modprobe -a nfsd nfsv4
	mount -t tmpfs none /var/lib/nfs
	afterwards umount /var/lib/nfs
	touch /var/lib/nfs/{etab,rmtab}
	mount -t nfsd none /proc/fs/nfsd
	afterwards umount /proc/fs/nfsd
	exportfs -o rw,fsid=0,no_root_squash,sync "127.0.0.1:$PWD/slow"
	afterwards exportfs -f
	rpc.mountd -F -N 3 &
	rpc.nfsd -N 3 -G 10 2
	afterwards rpc.nfsd 0
	mkdir remote
	mount -t nfs4 127.0.0.1:/ remote
	afterwards umount remote
}

slow_nfs()
{
	make_filesystem ext4
	start_nfs
	# A server that has just started opens no file until its grace period is over.
	record_run nfs_grace sh -c ': >remote/new'
	expect_finding sh 'wait:nfs server'

	delay 0 200
	record_run slow_nfs env -C remote stall sync_loop
	expect_finding syncer 'wait:\S+ server'
	expect_lost syncer
	expect_caught
	head -n 3 brief | grep -F "127.0.0.1:/ on $PWD/remote"
}

# Starts a cluster with its WAL in slow/, in the cgroup $SERVICE.
start_postgres()
{
	export PGHOST=$PWD/data PGUSER=nobody PGDATABASE=postgres
	make_filesystem ext4
	mkdir data slow/wal $SERVICE
	chown nobody data slow/wal
	chmod a+x .. .
	as_nobody initdb -N --no-locale --wal-segsize=4 -X "$PWD/slow/wal" data
	(
		echo 0 >$SERVICE/cgroup.procs
		as_nobody pg_ctl -D data -l data/log -o "-k $PGHOST -h '' -c autovacuum=off" start
	)
	afterwards as_nobody pg_ctl -D data -m immediate stop
	afterwards delay 0 0
	pgbench -qi
	psql -c checkpoint
}

# run_pgbench NAME: sets $latency to the mean of a transaction, in milliseconds.
run_pgbench()
{
	OVER=50ms record_run "$1" -G $SERVICE pgbench -nN -c 6 -T 5 "${@:2}"
	latency=$(awk '/^latency average/ { printf "%d", $4 }' truth)
	note "$1: $latency ms a transaction"
}

postgres()
{
	local latency

	start_postgres
	run_pgbench healthy_postgres -R 20
	expect_no_finding
	mv lockstat.data good.data

	delay 0 100
	run_pgbench slow_wal
	expect_finding postgres "wait:event waker:postgres .* io:$disk"
	expect_caught
	sed -n 3p brief | grep -F "I/O on $disk (lockcon, on $PWD/slow), which is slow"
	# Only one backend at a time waits for the disk itself, and the other five for that one.
	expect_range "the time that six backends lost in five seconds" \
		"$(jq '.findings[0].victims[0].time / 1e9 | floor' explained)" 15 33
	lockstat diff good.data lockstat.data | grep -A1 'lost in A' | grep -E " s +I/O on $disk"
}

CALM=${CALM_SECONDS:-20}

# expect_calm COMMAND...: catch, with its history on, prints no entry while the command runs.
expect_calm()
{
	lockstat catch --dir stalls --output entries "$@"
	expect_eq "the entries" "$(<entries)" ""
	lockstat explain stalls --json | jq -e '.run.history.missing == 0 and .budget.running > 2e9'
}

calm_postgres()
{
	start_postgres
	expect_calm pgbench -nN -c 4 -R 30 -T "$CALM"
}

calm_nginx()
{
	busybox ip link set lo up
	chmod a+x .. .
	seq 10000 >index.html
	cat >nginx.conf <<-END
		daemon off; pid $PWD/pid; worker_processes 2; events {}
		http { access_log $PWD/log; server { listen 127.0.0.1:8080; root $PWD; } }
	END
	mount -t tmpfs none /var/lib/nginx
	afterwards umount -l /var/lib/nginx
	nginx -e stderr -c "$PWD/nginx.conf" &
	await busybox wget -qO /dev/null http://127.0.0.1:8080/
	expect_calm bash -ec "while ((SECONDS < $CALM)); do
		busybox wget -qO /dev/null http://127.0.0.1:8080/; done"
	nginx -e stderr -c "$PWD/nginx.conf" -s stop
	wait $!
}

calm_build()
{
	cp -r "$here/stalls" sources
	cp "$here/traffic.h" .
	# shellcheck disable=SC2016
	echo 'all: $(patsubst %.c,%.o,$(wildcard *.c))' >sources/Makefile
	make -sC sources CFLAGS=-D_GNU_SOURCE main.o
	expect_calm bash -ec "while ((SECONDS < $CALM)); do
		make -sBj4 -C sources CFLAGS=-D_GNU_SOURCE; done"
}

has_mkfs() { has_slow_disk && command -v "mkfs.$1" >/dev/null && modprobe -q "$1"; }
has_program() { has_slow_disk && command -v "$1" >/dev/null; }

for type in ext4 xfs btrfs; do
	long add_case_if "has_mkfs $type" $type "fsync() on $type" slow_sync $type
	long add_case_if "has_mkfs $type" $type "an fsync() on $type that has not ended" hung_sync $type
done
long add_case_if 'has_mkfs xfs' xfs "a worker holds an XFS inode's lock over a read" xfs_extents
long add_case_if 'has_program bindfs' bindfs "a stopped bindfs" stopped_bindfs
long add_case_if 'has_program rpc.nfsd' "an NFS server" "a slow NFS server" slow_nfs
long add_case_if 'has_program initdb' PostgreSQL "PostgreSQL with a slow WAL disk" postgres
long add_case_if 'has_program initdb' PostgreSQL "a healthy PostgreSQL gets no entry" calm_postgres
long add_case_if 'has_program nginx' nginx "a healthy nginx gets no entry" calm_nginx
long add_case_if 'has_program gcc' gcc "a parallel build gets no entry" calm_build
run_cases "$@"
