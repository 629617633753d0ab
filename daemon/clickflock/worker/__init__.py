"""`worker`: one of several processes that share a topic. Kafka's consumer group says who does what.

launch       puts the parts together. Start reading here
joining      the charter that the first worker writes; `topics` makes the internal topics
member       the loop: polls the group's partitions, opens a role for each, and sends on the `beat`
role         a partition's position, stage and snapshots; `inputs`, `shards` and `learning` are the three
notices      what the `announcer` tells the others every second; `directory` keeps the latest
shelf        the learner's models, as every worker serves them
listener     the thread that reads notices and models, and asks where the log ends
service      what the routes need; `peers` passes look-ups and renames to their owners
"""
