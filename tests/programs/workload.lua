-- Uses most of the interpreter for a few milliseconds: tables, closures, metatables, strings, coroutines and the parser.
local Account = {}
Account.__index = Account
function Account.new(name) return setmetatable({name = name, entries = {}, balance = 0}, Account) end
function Account:post(amount)
  self.entries[#self.entries + 1] = {amount = amount, memo = ("entry %d"):format(amount)}
  self.balance = self.balance + amount
end

local function counter()
  local count = 0
  return function(step) count = count + step return count end
end

local function depth(n) return n == 0 and #{} or 1 + depth(n - 1) end

local accounts, counters = {}, {}
for round = 1, 60 do
  local name = "account" .. round % 9
  accounts[name] = accounts[name] or Account.new(name)
  counters[round % 7 + 1] = counter()
  for key, account in pairs(accounts) do account:post(#key * round) end
  for _, count in pairs(counters) do count(round) end
  table.sort(accounts[name].entries, function(a, b)
    return tostring(a.amount) < tostring(b.amount)
  end)
  local words = {}
  for word in (name:rep(3, " ") .. " closed"):gsub("%d", function(d) return d .. d end):gmatch("%w+") do
    words[#words + 1] = word:upper()
  end
  local produce = coroutine.wrap(function() for _, word in ipairs(words) do coroutine.yield({word}) end end)
  for _ = 1, #words do produce() end
  load("local a, b = ... return function() return {a, b, 'round " .. round .. "'} end")(round, words)()
  pcall(error, {depth(round % 12)})
  if round % 20 == 0 then collectgarbage() end
end
