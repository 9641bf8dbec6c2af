-- Runs a graph from LuaJIT.
--
--   luajit client.lua "$(tfraw info --path)"

local ffi = require("ffi")
local build = assert(arg[1], "give the build's folder, which `tfraw info --path` prints")

-- LuaJIT's type table cannot hold the whole API, so declare only the areas in use. `tfraw api` names a function's.
for _, area in ipairs({
  "types", "absl_status_status", "tensorflow_core_framework_graph_pb", "tensorflow_core_framework_tensor",
  "tensorflow_core_public_session", "tensorflow_core_public_session_options", "tfraw_shim_additions",
  "containers/StringTensorPairVector", "containers/StringVector", "containers/TensorVector",
}) do
  local file = assert(io.open(build .. "/cdef/" .. area .. ".cdef"))
  ffi.cdef(file:read("*a"))
  file:close()
end
local lib = ffi.load(build .. "/lib/libtfraw.so")

-- Calls a function with an error slot as its last argument, and raises what it stores.
local function call(name, ...)
  local slot, arguments = ffi.new("tfraw_error*[1]"), { ... }
  table.insert(arguments, slot)
  local result = lib["tfraw_" .. name](unpack(arguments))
  if slot[0] == nil then return result end
  local message = ffi.string(slot[0].message, slot[0].size)
  lib.tfraw_error_free(slot[0])
  error("error: " .. message, 0)
end

local function new(class)
  return ffi.gc(call(class .. "__new"), lib["tfraw_" .. class .. "__delete"])
end

-- A Status that is OK arrives as NULL.
local function check(status)
  if status == nil then return end
  status = ffi.gc(status, lib.tfraw_Status__delete)
  local message = ffi.gc(call("Status__message_const", status), lib.tfraw_string_free)
  error(("status %d: %s"):format(call("Status__code_const", status), ffi.string(message.data, message.size)), 0)
end

local text = [[
  node { name: 'x' op: 'Const' attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'value' value { tensor {
    dtype: DT_FLOAT tensor_shape { dim { size: 2 } dim { size: 2 } } float_val: [1, 2, 3, 4] } } } }
  node { name: 'y' op: 'MatMul' input: 'x' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }
]]
local graph, options = new("GraphDef"), new("SessionOptions")
call("ParseTextFormat__string_cref__protobuf_Message_ptr", text, #text, lib.tfraw_GraphDef__as_protobuf_Message(graph))
local session = call("NewSession__SessionOptions_cref", options)
check(call("Session__Create__GraphDef_cref", session, graph))

local function fetch(name)
  local fetches, outputs = new("StringVector"), new("TensorVector")
  call("StringVector__push_back__string_cref", fetches, name, #name)
  check(call("Session__Run__StringTensorPairVector_cref__StringVector_cref__StringVector_cref__TensorVector_ptr",
    session, new("StringTensorPairVector"), fetches, new("StringVector"), outputs))
  return outputs
end

local outputs = fetch("y")
local y = call("TensorVector__get_const__int64", outputs, 0) -- Borrowed from `outputs`.
local values = ffi.cast("float*", call("Tensor__data_const", y))
local shown = ("%g %g %g %g"):format(values[0], values[1], values[2], values[3])
assert(shown == "7 10 15 22", shown)
print("square: " .. shown)

print(select(2, pcall(fetch, "nowhere")))
print(select(2, pcall(call, "Tensor__dim_size_const__int32", y, 5)))
lib.tfraw_Session__delete(session)
