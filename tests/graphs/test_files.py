"""Mistakes with files, records and checkpoints."""

from support import run_script

OUTCOMES = {
    "reading.Read(1, 100)": r"b'\xffc'",
    "reading.Name() == path": "True",
    "missing.Contains('x')": "StatusError",
    "missing.status().ok()": "False",
    "reader.Seek('z') or reader.key()": "ValueError",
    "reader.Next()": "ValueError",
    "reader.Lookup('x', tfraw.Tensor.from_value(['a', 'b']))": "ValueError",
    "reader.Lookup('y', tfraw.Tensor()).check()": "StatusError",
    "tfraw.BundleWriter(env, path + '2').Add('', tfraw.Tensor(1))": "ValueError",
    "tfraw.io.RecordWriterOptions.CreateRecordWriterOptions('gzip')": "ValueError",
    "tfraw.io.SequentialRecordReader(reading).ReadRecord(bytearray()).check()": "StatusError",
    "tfraw.thread.ThreadPool(env, 'pool', 0)": "ValueError",
}


def test_mistakes_raise(tmp_path):
    script = f"""
        import tfraw

        env, path = tfraw.Env.Default(), {str(tmp_path / "file")!r}
        tfraw.WriteStringToFile(env, path, b"a\\xffc").check()
        env.NewRandomAccessFile(path, reading := tfraw.RandomAccessFile.null()).check()
        writer = tfraw.BundleWriter(env, path)
        writer.Add("x", tfraw.Tensor.from_value([1.0, 2.0])).check()
        writer.Finish().check()
        reader, missing = tfraw.BundleReader(env, path), tfraw.BundleReader(env, path + "-missing")
        for code in {list(OUTCOMES)}:
            try:
                print(eval(code))
            except Exception as error:
                print(type(error).__name__)
    """
    assert dict(zip(OUTCOMES, run_script(script).splitlines(), strict=True)) == OUTCOMES


def test_a_file_may_be_closed_before_its_writer(tmp_path):
    script = f"""
        import gzip, tfraw

        path = {str(tmp_path / "records")!r}
        tfraw.Env.Default().NewWritableFile(path, file := tfraw.WritableFile.null()).check()
        writer = tfraw.io.RecordWriter(file, tfraw.io.RecordWriterOptions.CreateRecordWriterOptions("GZIP"))
        writer.WriteRecord(b"payload").check()
        file.Close().check()
        del file, writer
        print(gzip.open(path).read()[12:-4])
    """
    assert run_script(script) == "b'payload'\n"
