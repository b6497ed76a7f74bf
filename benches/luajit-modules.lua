-- The few LuaJIT modules that the twins use, in plain Lua 5.4, so that `compare --vm` can run the same twins.

package.preload["bit"] = function()
  return { rshift = function(value, count) return value >> count end }
end

package.preload["table.new"] = function()
  return function() return {} end
end

package.preload["string.buffer"] = function()
  local Buffer = {}
  Buffer.__index = Buffer

  -- No twin puts more than three pieces at once.
  function Buffer:put(first, second, third)
    local count = #self
    self[count + 1], self[count + 2], self[count + 3] = first, second, third
    return self
  end

  function Buffer:tostring()
    return table.concat(self)
  end

  function Buffer:get()
    local text = table.concat(self)
    for index = #self, 1, -1 do self[index] = nil end
    return text
  end

  return { new = function() return setmetatable({}, Buffer) end }
end
