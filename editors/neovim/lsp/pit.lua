---@type vim.lsp.Config
return {
  cmd = { "pit", "lsp" },
  filetypes = { "pit" },
  -- The repository comes first, so that references are found in all of its packages.
  root_markers = { ".git", "cell.toml", "pit.toml" },
}
