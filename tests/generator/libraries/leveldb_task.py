"""Writes a database in a batch, opens it again, and reads it under a snapshot."""

import sys

from tfraw import leveldb


def opened():
    options = leveldb.Options().create_if_missing(True).filter_policy(leveldb.NewBloomFilterPolicy(10))
    status = leveldb.DB.Open(options, sys.argv[1], db := leveldb.DB.null())
    assert status.ok(), status.ToString()
    return db


write, read = leveldb.WriteOptions(), leveldb.ReadOptions()
with opened() as db:
    batch = leveldb.WriteBatch()
    for number in range(100):
        batch.Put(f"key{number:03}", f"value {number}" * 5)
    batch.Delete("key001")
    assert db.Write(write, batch).ok()

with opened() as db:
    before = leveldb.ReadOptions().snapshot(db.GetSnapshot())
    assert db.Put(write, "key000", b"\0\xff").ok()
    assert db.Get(read, "key000", value := bytearray()).ok() and value == b"\0\xff"
    assert db.Get(before, "key000", value).ok() and value == b"value 0" * 5
    assert db.Get(read, "key001", value).IsNotFound()
    db.ReleaseSnapshot(before.snapshot())
    keys, cursor = [], db.NewIterator(read)
    cursor.SeekToFirst()
    while cursor.Valid():
        keys.append(cursor.key().ToString())
        cursor.Next()
print(len(keys), keys[1])
