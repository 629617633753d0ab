"""`worker`: one of several processes that share a topic. Kafka's consumer group says who does what.

topics       the internal topics, and the charter that the first worker writes
member       the loop: polls the group's partitions, and opens a role for each
role         a partition's position, stage and snapshots; `inputs`, `shards` and `learning` are the three
notices      what each worker tells the others every second; `directory` keeps the latest
shelf        the learner's models, as every worker serves them
listener     the thread that reads notices and models, and asks where the log ends
service      what the routes need; `peers` passes look-ups and renames to their owners
"""
