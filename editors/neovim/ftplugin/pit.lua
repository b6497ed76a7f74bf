vim.bo.commentstring = "// %s"
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
vim.bo.smartindent = true
vim.opt_local.iskeyword:append({ "$", "?" })

-- The parser is built separately, and all else works without it.
if vim.treesitter.language.add("pit") then
  vim.treesitter.start()
end
