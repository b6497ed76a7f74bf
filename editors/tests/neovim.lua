-- A session of editing, with the settings in editors/neovim. tests/editors runs it in an empty directory.

local TIME_LIMIT = 60000

---@param what string
---@param condition fun(): any
local function await(what, condition)
  assert(vim.wait(TIME_LIMIT, condition, 10), "no " .. what)
end

local function expect(actual, expected)
  assert(vim.deep_equal(actual, expected), vim.inspect(actual) .. " is not " .. vim.inspect(expected))
end

---@param path string
local function open(path)
  vim.cmd.edit(path)
  await("server", function()
    return #vim.lsp.get_clients({ bufnr = 0, name = "pit" }) == 1
  end)
end

---Puts the cursor where a pattern first matches.
---@param pattern string
local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern, "c") > 0, "no " .. pattern)
end

---@param feature string
local function ask(feature)
  local client = vim.lsp.get_clients({ name = "pit" })[1]
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return assert(client:request_sync("textDocument/" .. feature, params, TIME_LIMIT, 0)).result
end

---@return string[]
local function underlined()
  return vim.tbl_map(function(found)
    return vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
  end, vim.diagnostic.get(0))
end

vim.fn.writefile({}, "cell.toml")
vim.fn.writefile({
  "// How much room it takes.",
  "function area(shape) {",
  "  return shape.width * shape.height",
  "}",
  "return {area}",
}, "shapes.cm")
vim.fn.writefile({
  'def shapes = use("shapes")',
  "print( '🙂',shapes.area({width:2,height:3}),lenght([args,1]) )",
}, "main.ce")

open("main.ce")
vim.treesitter.get_parser():parse()
expect(vim.treesitter.get_captures_at_pos(0, 0, 0)[1].capture, "keyword")

-- The error comes after a character of two UTF-16 units.
await("diagnostic", function()
  return #underlined() > 0
end)
expect(underlined(), { "lenght" })
go_to("lenght")
vim.lsp.buf.code_action({ apply = true })
await("fix", function()
  return #underlined() == 0
end)

go_to("area")
await("type", function()
  return ask("hover").contents.value:find("area(shape: {height: number, width: number})", 1, true)
end)
assert(ask("hover").contents.value:find("How much room it takes.", 1, true))
go_to("height")
expect(ask("signatureHelp").activeParameter, 0)

go_to("area")
vim.lsp.buf.definition()
await("jump", function()
  return vim.fn.expand("%:t") == "shapes.cm"
end)
expect(vim.api.nvim_win_get_cursor(0), { 2, 9 })

-- Neither buffer is saved, and this one does not parse.
vim.api.nvim_buf_set_lines(0, 2, 2, true, { "  print('🙂', shape. " })
vim.fn.cursor(3, vim.v.maxcol)
await("fields", function()
  local labels = vim.tbl_map(function(item)
    return item.label
  end, ask("completion").items)
  return vim.deep_equal(labels, { "height", "width" })
end)
vim.api.nvim_buf_set_lines(0, 2, 3, true, {})

go_to("area")
vim.lsp.buf.rename("surface")
await("rename", function()
  return vim.fn.search("surface") > 0
end)

vim.cmd.write()
open("main.ce")
vim.lsp.buf.format({ timeout_ms = TIME_LIMIT })
expect(vim.fn.getline(2), 'print("🙂", shapes.surface({width: 2, height: 3}), length([args, 1]))')
vim.cmd.write()

vim.lsp.inlay_hint.enable()
await("hint", function()
  return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0
end)
expect(vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label, "allocates")
