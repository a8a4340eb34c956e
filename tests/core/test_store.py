"""The encrypted stores, and their key."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from protonkit.kit.store import Carry, StoreDamaged
from protonkit.kit.storekey import WrongKey
from protonkit.plugin import ConfigError, InvalidInput, Unavailable

TABLE = "CREATE TABLE t (x)"


def filled(store):
    with store.write() as db:
        db.executemany("INSERT INTO t (x) VALUES (?)", [("zqprivate" * 100,)] * 100)
    store.close()
    return store


def count(store):
    with store.read() as db:
        return db.execute("SELECT count(x) FROM t").get


def damage(file, keep):
    data = file.read_bytes()
    file.write_bytes(data[:keep] + random.Random(1).randbytes(len(data) - keep))


def test_nothing_on_disk_is_readable(home):
    data = filled(home.context().cache("c", TABLE)).file.read_bytes()
    assert b"zqprivate" not in data
    assert b"SQLite" not in data


def test_a_failed_block_changes_nothing(home):
    store = filled(home.context().records("r", [TABLE]))
    with pytest.raises(ZeroDivisionError), store.write() as db:
        db.execute("DELETE FROM t")
        raise ZeroDivisionError
    assert count(store) == 100


def test_a_query_past_its_time_is_stopped(home, monkeypatch):
    monkeypatch.setattr("protonkit.kit.store.READ_SECONDS", 0)
    endless = "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n"
    store = home.context().cache("c", TABLE)
    with pytest.raises(InvalidInput, match="too long"), store.read() as db:
        db.execute(endless)


def test_writers_that_create_one_store_at_once_lose_nothing(home):
    with ThreadPoolExecutor(6) as threads:
        stores = list(threads.map(lambda _: filled(home.context().records("r", [TABLE])), range(6)))
    assert count(stores[0]) == 600


def test_an_index_damaged_from_its_start_begins_again(home):
    damage((store := filled(home.context().cache("c", TABLE))).file, keep=0)
    assert count(store) == 0


def test_an_index_damaged_further_on_says_so_once_and_begins_again(home):
    damage((store := filled(home.context().cache("c", TABLE))).file, keep=16_384)
    with pytest.raises(StoreDamaged):
        count(store)
    assert count(store) == 0


def test_an_index_of_another_schema_or_account_begins_again(home):
    context = home.context()
    filled(context.cache("c", TABLE, "ana"))
    assert count(filled(context.cache("c", TABLE, "bo"))) == 100
    assert count(context.cache("c", "CREATE TABLE t (x, y)", "bo")) == 0


def test_rows_that_no_rebuild_could_find_again_are_carried_over(home):
    carry = Carry("SELECT x FROM t LIMIT 3", "INSERT INTO t (x) VALUES (?)")
    filled(home.context().cache("c", TABLE, carry=carry))
    store = home.context().cache("c", "CREATE TABLE t (x, y)", carry=carry)
    assert count(store) == 3
    store.delete()
    assert count(store) == 0


def test_writers_that_find_an_index_outdated_at_once_replace_it_once(home):
    for version in range(20):
        stores = [home.context().cache("c", TABLE, str(version)) for _ in range(6)]
        with ThreadPoolExecutor(6) as threads:
            list(threads.map(filled, stores))
        assert count(stores[0]) == 600
        stores[0].close()


def test_damaged_records_are_left_as_they_are(home):
    damage((store := filled(home.context().records("r", [TABLE]))).file, keep=0)
    before = store.file.read_bytes()
    with pytest.raises(StoreDamaged, match="left as it is"):
        count(store)
    assert store.file.read_bytes() == before


def test_records_migrate_whole_or_not_at_all_and_refuse_an_older_release(home):
    context, added = home.context(), "ALTER TABLE t ADD y"
    filled(context.records("r", [TABLE]))
    with pytest.raises(Exception, match="syntax error"):
        count(context.records("r", [TABLE, added, "DELETE FROM t; nonsense"]))
    assert count(context.records("r", [TABLE, added])) == 100
    with pytest.raises(Unavailable, match="newer"):
        count(context.records("r", [TABLE]))


@pytest.mark.parametrize(("key", "error"), [("00" * 32, WrongKey), ("hunter2", ConfigError)])
def test_a_wrong_key_is_not_taken_for_damage(home, key, error):
    store = filled(home.context().cache("c", TABLE))
    home.secrets["store-key"] = key
    with pytest.raises(error):
        count(home.context().cache("c", TABLE))
    assert count(store) == 100
