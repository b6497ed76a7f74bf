% The twin of main.ce, with a process for each actor.
-module(twin).
-export([main/1]).

-define(MESSAGES, 2000000).
-define(RING, 500).
-define(WORKERS, 100).

main([Name]) ->
    {Start, Checksum} = pattern(Name),
    io:format("~s\t~f\t~b~n", [Name, (nanoseconds() - Start) / ?MESSAGES, Checksum]),
    halt().

pattern("ring") -> ring(?RING);
pattern("ping-pong") -> ring(2);
pattern("fan-out") ->
    Workers = lists:zip(lists:seq(0, ?WORKERS - 1), start_members(?WORKERS)),
    Start = nanoseconds(),
    Rounds = lists:seq(1, ?MESSAGES div (2 * ?WORKERS)),
    {Start, lists:foldl(fun(Round, Sum) -> fan_out(Workers, Round, Sum) end, 0, Rounds)}.

ring(Size) ->
    [First | Rest] = Members = start_members(Size),
    Start = nanoseconds(),
    [Member ! {next, Next} || {Member, Next} <- lists:zip(Members, Rest ++ [First])],
    First ! {token, ?MESSAGES - 1, 0},
    receive {token, _, Sum} -> {Start, Sum} end.

fan_out(Workers, Round, Sum) ->
    [Worker ! {job, Round + Index} || {Index, Worker} <- Workers],
    lists:foldl(fun(_, SoFar) -> receive {result, Result} -> SoFar + Result end end, Sum, Workers).

start_members(Count) ->
    Overling = self(),
    [spawn(fun() -> member(Overling, none) end) || _ <- lists:seq(1, Count)].

member(Overling, Next) ->
    receive
        {next, Member} -> member(Overling, Member);
        {job, Job} -> Overling ! {result, Job * 2}, member(Overling, Next);
        {token, 0, Sum} -> Overling ! {token, -1, Sum};
        {token, Left, Sum} -> Next ! {token, Left - 1, Sum + Left}, member(Overling, Next)
    end.

nanoseconds() -> erlang:monotonic_time(nanosecond).
