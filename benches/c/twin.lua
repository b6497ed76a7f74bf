-- The twin of main.ce.
local ffi = require("ffi")

local library, only = arg[1], arg[2]
local header = assert(io.open((arg[0]:gsub("twin%.lua$", "calls.h")))):read("*a")
ffi.cdef((header:gsub("#include[^\n]*", "")))
local c = ffi.load(library)

local CALLS = 5000000
local lines = { "the quick brown fox jumps over the lazy dog", "a wonderful afternoon with the lazy river" }
local bytes, counter, remainder = ffi.new("uint8_t[?]", #lines[1] + 1, lines[1]), c.counter_new(), ffi.new("int32_t[1]")

local function time(name, call)
  if not name:find(only, 1, true) then return end
  -- Each row gets a trace of its own, and not a side exit from the last row's.
  jit.flush()
  local start, sum = os.clock(), 0
  for i = 0, CALLS - 1 do sum = sum + call(i) end
  print(("%s\t%f\t%.0f"):format(name, (os.clock() - start) * 1e9 / CALLS, sum))
end

time("two integers", function(i) return c.add(i, 7) end)
time("two doubles", function(i) return c.scale(i, 0.5) end)
time("six integers", function(i) return c.mix(i, 1, 2, 3, 4, i) end)
time("a text in", function(i) return c.first_byte(lines[i % 2 + 1]) end)
time("a text out", function(i) return #ffi.string(c.weekday(i)) end)
time("a buffer in", function() return c.last_byte(bytes, #lines[1]) end)
time("an out-parameter", function(i) return c.divide(i, 1000, remainder) + remainder[0] end)
time("a handle", function() return c.counter_next(counter) end)
