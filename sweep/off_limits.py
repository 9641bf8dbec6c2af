"""What no sweep calls. Each pattern is searched for in a member's path and in its header."""

OFF_LIMITS = {
    "network": r"Server(?!Def\b)|SetServerDef|distributed_runtime/(?!call_options|message_wrappers)"
    r"|Distributed(?!Comm)|Context\.\w*(Remote|Client|Master)|^(TF_)?Reset$|TF_SetTarget|SessionOptions\.target"
    r"|EnableCollective|^Collective(Executor|Remote)|RemoteHandle$|^ops\.RemoteCall",
    "other files": r"FileDescriptor$|Runfiles|Load\w*Library|FromLibrary|FilesystemPlugin",
    "ends the process": r"ExitOnError|ShutdownProtobuf|FailDynamicCast|^ops\.Abort",
}
