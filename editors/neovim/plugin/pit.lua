vim.filetype.add({ extension = { ce = "pit", cm = "pit" } })
vim.lsp.enable("pit")
