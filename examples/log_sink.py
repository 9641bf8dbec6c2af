"""Sends TensorFlow's C++ log lines to Python's `logging`. Before TensorFlow 2.21, use `TFLogSink` instead."""

import logging
import sys

import tfraw

LEVELS = (logging.INFO, logging.WARNING, logging.ERROR, logging.CRITICAL)


class ToLogging(tfraw.LogSink):
    def Send(self, entry: tfraw.LogEntry) -> None:
        logging.getLogger("tensorflow.cpp").log(
            LEVELS[entry.log_severity()], "%s: %s", entry.source_basename(), entry.text_message()
        )


logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(levelname)s %(name)s %(message)s")
sink = ToLogging()
tfraw.AddLogSink(sink)
tfraw.ProfilerSession.Create(tfraw.ProfilerSession.DefaultOptions()).close()  # Something that logs.
tfraw.RemoveLogSink(sink)
