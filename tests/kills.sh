# shellcheck shell=sh
# Kills of annals-index at chosen writes. Source it after lib.sh.

# watch_writes TABLE...: lets "killed" strike at their rows.
watch_writes() {
	watch_sql=
	for watched; do
		watch_sql="$watch_sql CREATE TRIGGER hold AFTER INSERT OR UPDATE ON $watched
			FOR EACH ROW EXECUTE FUNCTION public.hold();"
	done
	sql "CREATE FUNCTION public.hold() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS \$\$
	BEGIN
		IF to_jsonb(NEW) @> current_setting('test.row', true)::jsonb THEN
			PERFORM set_config('client_connection_check_interval', '0', false);
			RAISE WARNING 'held';
			WHILE (pg_stat_file('/proc/' || current_setting('test.pid'), true)).size IS NOT NULL LOOP
				PERFORM pg_sleep(0.01);
			END LOOP;
			ASSERT current_setting('test.side') = 'after';
		END IF;
		RETURN NULL;
	END \$\$; $watch_sql"
}

# killed before|after ROW ARGUMENT...
# Runs annals-index, and kills it just before or after it commits a row that has
# the values of ROW, a JSON object without spaces.
killed() {
	killed_options="-c test.side=$1 -c test.row=$2"
	shift 2
	[ -p warnings ] || mkfifo warnings
	sh -c 'PGOPTIONS="$0 -c test.pid=$$" exec annals-index -q "$@"' \
		"$killed_options" "$@" 2>warnings &
	killed_pid=$!
	{
		grep -q 'held$' || fail "$* did not write that row"
		kill -9 "$killed_pid"
	} <warnings
	wait "$killed_pid" || [ $? -eq 137 ]
}
