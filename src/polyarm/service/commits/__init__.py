"""The path of decisions and rewards, from a queued job to a durable commit that it shares with others."""
