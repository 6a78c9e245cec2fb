-- What the checks of a conversation's plan would have missed, once its run has passed.
ALTER TABLE runs ADD COLUMN strength TEXT;
