"""A file system in memory, written in Python, that TensorFlow's record writer and reader use."""

# C++ calls an override by position, so its parameters can have any names.
# pyright: reportIncompatibleMethodOverride=false

from typing import Any

import tfraw

contents: dict[str, bytearray] = {}


class Reader(tfraw.RandomAccessFile):
    def __init__(self, data: bytearray) -> None:
        super().__init__()
        self.data = data

    def Read(self, offset: int, n: int) -> bytes:  # type: ignore[override]
        return bytes(self.data[offset : offset + n])


class Writer(tfraw.WritableFile):
    def __init__(self, data: bytearray) -> None:
        super().__init__()
        self.data = data

    def Append(self, data: Any) -> Any:
        self.data += data

    def Flush(self) -> Any:
        pass

    Close = Sync = Flush


class Memory(tfraw.FileSystem):
    # The place for the new file comes last. Older releases pass a transaction before it.
    def NewRandomAccessFile(self, name: Any, *rest: Any) -> Any:
        if name not in contents:
            return tfraw.errors.NotFound(name)
        rest[-1].put(Reader(contents[name]))

    def NewWritableFile(self, name: Any, *rest: Any) -> Any:
        contents[name] = bytearray()
        rest[-1].put(Writer(contents[name]))

    def refuse(self, *arguments: Any, **named: Any) -> Any:
        return tfraw.errors.Unimplemented("this file system only reads and writes")

    NewAppendableFile = NewReadOnlyMemoryRegionFromFile = FileExists = GetChildren = GetMatchingPaths = refuse
    Stat = GetFileSize = DeleteFile = RenameFile = CreateDir = DeleteDir = refuse


env = tfraw.Env.Default()
env.RegisterFileSystem("memory", Memory()).check()

target = tfraw.WritableFile.null()
env.NewWritableFile("memory://records", target).check()
with tfraw.io.RecordWriter(target) as writer:
    for text in (b"first", b"\xff\0second"):
        writer.WriteRecord(text).check()

source = tfraw.RandomAccessFile.null()
env.NewRandomAccessFile("memory://records", source).check()
reader, record = tfraw.io.SequentialRecordReader(source), bytearray()
while reader.ReadRecord(record).ok():
    print(bytes(record))
print(contents["memory://records"].hex())
