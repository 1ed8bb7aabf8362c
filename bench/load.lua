-- wrk's requests for serving.py. Arguments: target, body, first number, mean pause in milliseconds.
-- NUMBER in the target or the body stands for a number that grows with each request.
local pieces, number, pause = {}, 0, 0
local width = 7 -- every number has this many digits, so that Content-Length holds

function init(args)
  local blank = string.rep("#", width)
  local target, body = args[1]:gsub("NUMBER", blank), args[2]:gsub("NUMBER", blank)
  local text = body == "" and wrk.format("GET", target) or wrk.format("POST", target, nil, body)
  for piece in (text .. blank):gmatch("(.-)" .. blank) do pieces[#pieces + 1] = piece end
  number, pause = tonumber(args[3]), tonumber(args[4])
end

function request()
  number = number + 1
  return table.concat(pieces, tostring(number))
end

-- wrk slows down for any script that defines `delay`, so it exists only when serving.py asks for pauses.
if os.getenv("PAUSES") then
  function delay() return math.floor(math.random() * 2 * pause + 0.5) end
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format("%d %d %d %d %d", summary.requests, summary.duration,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout,
    latency:percentile(50), latency:percentile(99)))
end
